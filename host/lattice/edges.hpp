// What the edges of a field could have changed: an open one, the rim of a hole, or a guessed one.
#pragma once

#include <span>

#include "host/lattice/rims.hpp"
#include "kernels/fields/verdict.hpp"

namespace winding {

// What neither the flags nor the file stated about some fields.
struct Guesses {
  bool boundary = false;
  bool unit = false;  // of their angles
};

// Adds those doubts to the verdicts that the cells gave. `fields` is (count, lattice.size()), in
// the host's memory, with unit vectors. docs/charges.md has the rules. `kept` serves many calls.
void doubt_edges(const Lattice& lattice, std::span<const float> fields, Guesses guesses,
                 std::span<Verdict> verdicts, Rims* kept = nullptr);

}  // namespace winding
