// No model is trusted on its own word: a reading that uses no network must give its answer too.
#pragma once

#include <span>
#include <vector>

#include "host/lattice/fields.hpp"

namespace winding {

// For each of the fields, which are of unit vectors, `formulas` has the lattice's verdict and
// `answers` a model's charge. An answer that is not yet in doubt gets one, unless it is confirmed:
// by the formula if that is trusted, and otherwise by the formula after a light blur. Where
// `is_steady`, the model has a check of its own that stands in for the blur.
void require_second_opinion(int threads, const Lattice& lattice, std::span<const float> fields,
                            std::span<const Verdict> formulas, std::span<Verdict> answers,
                            const std::vector<bool>& is_steady = {});

inline bool is_same_charge(double one, double other) {
  return nearest_charge(one) == nearest_charge(other);
}

// No model or smoother mends a wrong guess at the boundary or the unit.
inline bool blames_a_guess(const Verdict& formula) {
  return formula.blames_boundary || formula.blames_unit;
}

// The answer keeps its charge, and takes the doubt of `other`.
inline void take_doubt(Verdict& answer, Verdict other) {
  other.raw = answer.raw;
  other.largest_step = answer.largest_step;
  answer = other;
}

}  // namespace winding
