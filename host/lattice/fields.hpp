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

// The same on one processor, for one batch after another.
class BatchVerdicts {
 public:
  std::vector<Verdict> of(FieldProcessor& processor, const Lattice& lattice,
                          std::span<const float> fields, Guesses guesses,
                          std::span<float> density = {});

 private:
  Rims rims_;
  std::shared_ptr<float> density_;
  std::size_t held_ = 0;  // of its floats
};

// Vectors of any length become unit vectors. Angles stay as they are.
void normalize_fields(const FieldWorkers& workers, const Lattice& lattice, std::span<float> fields);

// In place. Returns the charges before rounding, (count, steps + 1), from those before any step.
std::vector<double> smooth_fields(const FieldWorkers& workers, const Lattice& lattice,
                                  const Smoothing& smoothing, std::span<float> fields);

}  // namespace winding
