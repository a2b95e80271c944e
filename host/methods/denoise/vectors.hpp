// Fields as the vectors of kernels/denoise/vectors.hpp, in a processor's memory, and as a network's
// inputs.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/lattice/fields.hpp"
#include "host/methods/denoise/networks.hpp"
#include "host/nn/engine.hpp"
#include "kernels/fields/maps.hpp"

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

// Copies the chosen fields to `renewed`, which may be `fields`. Each full cell takes the value
// nearest to its vector, which may have any length.
void point_fields_along(FieldProcessor& processor, const maps::Chosen& chosen, const float* vectors,
                        const float* fields, float* renewed);

// How a field of any size, with open or periodic edges, lies in a circular network's samples.
// A sample is a masked one (kernels/math/masking.hpp). Beyond an open edge it holds empty cells.
struct Tiling {
  // One sample for the field. `gap` empty cells keep open edges from seeing each other.
  static Tiling whole(const Lattice& lattice, int gap);
  // For training: the same, but a large field is cut into patches that overlap.
  static Tiling in_patches(const Lattice& lattice);

  [[nodiscard]] Shape shape() const { return {channels + 1, y.size, x.size}; }
  [[nodiscard]] int count() const { return y.count() * x.count(); }

  int channels;  // of the vectors
  maps::TileAxis y;
  maps::TileAxis x;
};

// A field's own frame: axes that turn with the field, so that a network in them ignores rotations.
// (channels, channels), with an axis in each row. The field's vectors v give their sum, and their
// skew Σ v (v·sum)², which a ring does not need. Stored models depend on the order and the signs.
// Where a symmetric field leaves an axis open, any will do.
std::vector<float> frame_axes(std::span<const double> sum, std::span<const double> skew);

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

// A batch in a processor's memory, before or after smoothing.
struct FieldView {
  const float* fields;
  const float* density;  // of the charge, by plaquette
};

// Where a smoother has removed more from two-dimensional fields than their noise explains: for each
// field, the site round which most was removed, of those that stand out from the rest of the field.
// A texture that was only reshaped, and kept its charge, does not count.
std::vector<maps::Erasure> find_erasures(FieldProcessor& processor, const maps::Chosen& all,
                                         FieldView before, FieldView after);

// Noisy fields as the samples that a masked autoencoder trains on: whole or in patches,
// standardized, each in one of its views. Their gains mark the sites that may be hidden; a patch
// with none is left out. No charge comes with them.
Samples masked_samples(const FieldWorkers& workers, const Lattice& lattice, Symmetry symmetry,
                       std::span<const float> fields);

// Whether the fields' mean vectors are nearer in length to a uniform field's than to those of a
// lattice of skyrmions, which covers a CP^1 evenly.
bool has_dominant_direction(const FieldWorkers& workers, const Lattice& lattice,
                            std::span<const float> fields);

// How many times an epoch goes through `sites` sites of training data. A small set is repeated, as
// far as a network cannot learn its noise by heart.
int epoch_repeats(std::int64_t sites);

// Each sample is there `times` times.
Samples repeated(Samples samples, std::int64_t times);

}  // namespace winding
