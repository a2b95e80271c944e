// Turns an array's numbers into fields of any kind, as they lie in memory.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "host/lattice/edges.hpp"
#include "host/nn/plan.hpp"
#include "host/sources/field_axes.hpp"
#include "kernels/cpu/rings.hpp"

namespace winding {

// What a file's numbers turned out to be.
struct FieldSet {
  FieldKind kind = FieldKind::ring;
  std::int64_t count = 0;
  Shape shape;  // of a field, as in kernels/fields/lattice.hpp
  bool open = false;
  std::string description;           // "angles in degrees"
  bool is_boundary_guessed = false;  // neither a flag nor the file states it
  bool is_unit_guessed = false;      // of angles
  std::shared_ptr<const FrameSeries> series;

  [[nodiscard]] Guesses guesses() const { return {is_boundary_guessed, is_unit_guessed}; }
  [[nodiscard]] Lattice lattice() const {
    return {kind, shape.channels, shape.height, shape.width, open, shape.depth};
  }
};

// A site whose vector nearly vanished, before it became a unit vector.
struct Gap {
  std::int64_t field;  // among those decoded together
  int site;
};

// Vectors come out as unit vectors, zero or NaN. Rings keep their amplitudes, which their verdicts
// weigh, though each may be scaled as a whole to fit float.
class Decoder {
 public:
  // Throws InputError, naming the flag that settles it, where no reading fits or two do.
  // It may change how `array` is read.
  Decoder(NumberArray& array, const Reading& reading);

  [[nodiscard]] FieldSet fields() const;
  [[nodiscard]] std::int64_t numbers_per_field() const { return axes_.numbers_per_field(); }

  // Whole fields, from any thread and in any order. Throws InputError where the values put their
  // unit in doubt.
  std::vector<Gap> decode(NumberSpan numbers, std::span<float> fields);
  // The same for one large field, whose numbers start at `first`, with no copy of them all. Returns
  // false if it needs decode().
  [[nodiscard]] bool decode_in_pieces(const ReadAt& read, std::int64_t first,
                                      std::span<float> field) const;

 private:
  template <typename Number>
  std::vector<Gap> decode(std::span<Number> numbers, std::span<float> fields);
  template <typename Number>
  void decode_polar(std::span<Number> pairs, std::span<float> fields);
  template <typename Number>
  void check_angles(std::span<Number> angles);
  void check_links(const float* links, double largest) const;

  std::string place_;
  bool is_complex_;
  bool is_boundary_guessed_;
  int threads_;
  bool is_in_decibels_;
  FieldAxes axes_;
  bool fits_float_;
  std::string remark_;
  std::shared_ptr<const FrameSeries> series_;

  std::mutex mutex_;
  cpu::AngleCounts seen_;
  std::optional<std::int64_t> wraps_of_pi_ = 0;  // empty once an angle lies outside 0 to 2
  std::int64_t unseen_;                          // angles
};

}  // namespace winding
