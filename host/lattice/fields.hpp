// Verdicts and smoothing for batches of fields of any kind.
//
// `fields` is always (count, lattice.size()) in the host's memory. Its vectors are unit or zero,
// but for the verdicts of rings, which weigh their amplitudes.
#pragma once

#include <span>
#include <vector>

#include "host/lattice/edges.hpp"
#include "host/lattice/processor.hpp"
#include "host/nn/plan.hpp"

namespace winding {

inline Lattice lattice_of(FieldKind kind, Shape shape, bool open = false) {
  return {kind, shape.channels, shape.height, shape.width, open, shape.depth};
}

// `density` is empty, or (count, sites) and takes each cell's charge.
std::vector<Verdict> verdicts_of(const FieldWorkers& workers, const Lattice& lattice,
                                 std::span<const float> fields, std::span<float> density = {},
                                 Guesses guesses = {});

// Vectors of any length become unit vectors. Angles stay as they are.
void normalize_fields(const FieldWorkers& workers, const Lattice& lattice, std::span<float> fields);

// In place. Returns the charges before rounding, (count, steps + 1), from those before any step.
// `first_trusted` is empty, or has a place for each field.
std::vector<double> smooth_fields(const FieldWorkers& workers, const Lattice& lattice,
                                  const Smoothing& smoothing, std::span<float> fields,
                                  std::span<FirstTrusted> first_trusted = {});

}  // namespace winding
