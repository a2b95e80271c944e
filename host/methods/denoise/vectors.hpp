// Fields as the vectors of kernels/denoise/vectors.hpp, in a processor's memory, and as a network's
// inputs.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/lattice/fields.hpp"
#include "host/methods/denoise/networks.hpp"
#include "host/methods/denoise/tiling.hpp"

namespace winding {

// Throws InputError for a kind of field that has no vectors.
int vector_channels(const Lattice& lattice);

// Of one field in the host's memory.
std::int64_t count_full_cells(const Lattice& lattice, std::span<const float> field);

// Consecutive fields of a set, in a processor's memory.
struct HeldFields {
  FieldProcessor& processor;
  maps::Chosen all;
  const float* fields;
  std::int64_t first;  // in the set
};

// Lends all the fields to a processor, a few at a time.
void for_each_batch(const FieldWorkers& workers, const Lattice& lattice,
                    std::span<const float> fields,
                    const std::function<void(const HeldFields&)>& use);

FieldProcessor::Memory vectors_of(FieldProcessor& processor, const maps::Chosen& chosen,
                                  const float* fields);
// The same, from the host's memory and back.
std::vector<float> vectors_of(const FieldWorkers& workers, const Lattice& lattice,
                              std::span<const float> fields);

// Of each field's mean vector, scaled as in Standardized: near 1 if one direction dominates.
std::vector<double> mean_lengths(const FieldWorkers& workers, const Lattice& lattice,
                                 std::span<const float> fields);

// Copies the chosen fields to `renewed`, which may be `fields`. Each full cell takes the value
// nearest to its vector, which may have any length.
void point_fields_along(FieldProcessor& processor, const maps::Chosen& chosen, const float* vectors,
                        const float* fields, float* renewed);

// Noise shortens a field's local mean. Each field is scaled to undo that, so that a network sees
// textures of one strength at any noise, and after any number of passes. For the own frame the
// field is also turned, and loses its mean, which makes a hidden site look like the background.
// The fields stay in the processor's memory: only a few sums of each come to the host.
class Standardized {
 public:
  using Memory = FieldProcessor::Memory;

  Standardized(FieldProcessor& processor, const maps::Chosen& chosen, Symmetry symmetry,
               const float* fields);
  Standardized(const Standardized&) = delete;

  [[nodiscard]] const maps::Chosen& chosen() const { return chosen_; }
  [[nodiscard]] int view_count() const;
  // Whole fields in one view, with the same gains, (sites), for all.
  [[nodiscard]] Memory samples(const Tiling& tiling, const float* gains, int view) const;
  // Each sample in the next view, from `first_view` on, with gains that mark its own full cells.
  [[nodiscard]] Memory training_samples(const Tiling& tiling, std::int64_t first_view) const;
  // Turns a network's vectors back, and leaves them scaled.
  [[nodiscard]] Memory undone(const Memory& vectors) const;

  [[nodiscard]] const float* scales() const { return scales_.get(); }  // (count)
  // Of the scaled means that the own frames took out.
  [[nodiscard]] const std::vector<double>& mean_lengths() const { return mean_lengths_; }

 private:
  void enter_frames(const std::vector<double>& links);
  [[nodiscard]] Memory turned(const Memory& vectors, bool enters) const;
  [[nodiscard]] Memory written(const Tiling& tiling, In gains, float outside, int view,
                               int view_step) const;

  FieldProcessor& processor_;
  maps::Chosen chosen_;
  maps::Planes shape_;
  Memory vectors_;  // in their frames, but not yet scaled
  Memory links_;    // what Operation::links wrote
  std::vector<float> host_scales_;
  std::vector<float> host_frames_;
  Memory scales_;  // this and the next are those two, lent to the processor
  Memory frames_;  // null for the invariant network
  std::vector<double> mean_lengths_;
};

}  // namespace winding
