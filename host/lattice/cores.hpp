// What a plaquette's charge says beside the field's noise. docs/charges.md has the rules.
#pragma once

#include "kernels/fields/verdict.hpp"

namespace winding {

// Adds the doubts about a plane whose plaquettes are each in order. `density` has their charges.
void doubt_density(const Lattice& lattice, const float* field, const float* density,
                   Verdict& verdict);

// Whether a field of unit vectors has too little noise to make a sharp feature by chance.
bool is_quiet(const Lattice& lattice, const float* field);

}  // namespace winding
