// Verdicts in words.
#pragma once

#include <deque>
#include <string>

#include "kernels/fields/verdict.hpp"

namespace winding {

// In what a field is unlike those that a model was tested on.
enum Trait : std::uint8_t { kCorrelatedNoise, kUniformBackground };

// "ok", or the doubt and its place: "NaN or infinity at site 12".
std::string reason_of(const Verdict& verdict);

// How many are doubted for each cause, and what to try. Empty where none is.
std::string summary_of_doubts(const std::deque<Verdict>& verdicts);

}  // namespace winding
