// Fields as the denoiser sees them: a real vector at each site, in a standard form.
//
// The vectors are unit, with no gauge freedom, and 0 where a cell is empty or not finite. Those of
// CP^{N−1} are the traceless parts of the projectors. A batch is (count, channels, sites).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/denoise/frames.hpp"
#include "host/denoise/networks.hpp"
#include "host/fields/fields.hpp"

namespace winding {

// Throws InputError for a kind of field that has no vectors.
int vector_channels(const Lattice& lattice);

std::vector<float> vectors_of(const FieldWorkers& workers, const Lattice& lattice,
                              std::span<const float> fields);

// Each full cell of `fields` takes the value nearest to its vector, which may have any length.
void point_fields_along(const FieldWorkers& workers, const Lattice& lattice,
                        std::vector<float> vectors, std::span<float> fields);

// Of one field, or its vectors: 1 at a full cell, and 0 at an empty one.
std::vector<std::uint8_t> full_cells(const Lattice& lattice, std::span<const float> vectors);

// Noise shortens a field's local mean. The standard form divides that out, so that a network sees
// textures of one strength at any noise, and after any number of passes. In the own-frame way the
// field is also turned, and loses its mean, which makes a hidden site look like the background.
class StandardForm {
 public:
  // Brings one field's vectors to the form, in place.
  StandardForm(const Lattice& lattice, Way way, std::span<float> vectors);

  // Turns a network's output back, and leaves it at the standard strength.
  void undo(std::span<float> vectors) const;
  // The factor that the field was scaled by.
  [[nodiscard]] float gain() const { return gain_; }
  // Of the mean that the own frame took out, at the standard strength.
  [[nodiscard]] float mean_length() const;

 private:
  std::optional<Frame> frame_;
  std::vector<float> mean_;
  float gain_ = 1;
};

}  // namespace winding
