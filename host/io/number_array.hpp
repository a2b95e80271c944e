// The first layer of reading a user's file: bytes become an array of numbers, with no physics yet.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "host/io/files.hpp"
#include "host/io/numpy/npy.hpp"
#include "host/runs/settings.hpp"
#include "winding/arrays.hpp"
#include "winding/series.hpp"

namespace winding {

// What a site's numbers are. `polar` is a magnitude, then an angle.
enum class Form { unknown, angle, pair, polar, vector };

// What the flags, or a file's own names, say about its numbers.
struct Meaning {
  Form form = Form::unknown;
  std::optional<double> turn;  // a whole turn, in the unit of the angles
  std::optional<bool> open;    // the boundary
  std::optional<FieldKind> kind;
  std::optional<bool> components_last;
  std::string axes;             // a letter of "nzyxc" for each, in the order stored; or empty
  bool is_in_decibels = false;  // of magnitudes
};

// The settings of Group::input, parsed.
struct Reading {
  enum class RingPer { unknown, row, column };

  Meaning meaning;  // beats the file's own
  std::vector<std::string> columns;
  RingPer ring_per = RingPer::unknown;
  std::string array;
  Dimensions shape;              // empty keeps the file's; one extent may be −1
  int threads = 1;               // that parse text
  bool takes_magnitudes = true;  // that are named so, beside angles

  // Whether flags say how the numbers are laid out, so that a table is only its rows and columns.
  [[nodiscard]] bool has_layout() const { return !shape.empty() || !meaning.axes.empty(); }
};

// Throws InputError.
Reading reading_of(const Settings& settings);

using NumberSpan = std::variant<std::span<float>, std::span<double>>;
// Fills `target` with the numbers from `first` on, from any thread. Throws InputError.
using ReadAt = std::function<void(std::int64_t first, NumberSpan target)>;

struct NumberArray {
  std::string place;  // opens a message: "rings.npz, array x"
  Dimensions shape;
  bool is_complex = false;  // then each element is two numbers, (Re, Im)
  bool fits_float = false;  // float holds each number exactly
  Meaning stated;
  bool is_open_by_default = false;  // where nobody states the boundary
  // Fills its argument with the next numbers, in C order. Throws InputError.
  std::function<void(NumberSpan)> read;
  // The file's `charge`, one for each field; empty where it has none. Throws InputError.
  std::function<std::vector<double>()> labels;
  ReadAt read_at;  // empty unless the file holds the numbers just as memory does
  FrameSeries series;
  std::string remark;  // to end a description: ", in the plane (y, z)"

  // The count of numbers within this axis and the faster ones.
  [[nodiscard]] std::int64_t numbers_from(std::size_t axis) const;
};

Dimensions without_ones(Dimensions shape);

// Throws InputError: "PLACE has shape (3, 4), FAULT".
[[noreturn]] void refuse_shape(const NumberArray& array, const std::string& fault);

// The pieces follow one another. Each is freed once it has been read.
NumberArray array_in_memory(std::string place, Dimensions shape,
                            std::vector<std::vector<double>> pieces);

// The caller's own numbers, which are not copied. Throws InputError unless they fill their shape.
NumberArray numbers_of(const ArrayView& view);

// In C order. One extent may be −1. Throws InputError, also where that would scramble the sites.
void reshape(NumberArray& array, Dimensions shape);

}  // namespace winding
