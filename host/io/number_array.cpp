#include "host/io/number_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "kernels/math/elementary.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

std::vector<std::string> list_of(const std::string& text) {
  const Cells cells = text.empty() ? Cells() : cells_of(text, ',');
  return {cells.begin(), cells.end()};
}

Dimensions shape_of(const std::string& text) {
  Dimensions shape;
  for (const std::string& word : list_of(text)) {
    std::int64_t extent = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, extent).ptr != end || extent < -1 || extent == 0 ||
        (extent == -1 && std::count(shape.begin(), shape.end(), -1) > 0)) {
      throw InputError("--shape must be sizes such as 64,128, of which one may be -1, not '" +
                       text + "'");
    }
    shape.push_back(extent);
  }
  return shape;
}

std::string axes_of(const std::string& text) {
  std::string axes = squeezed(text);
  std::erase(axes, ',');
  for (const char axis : axes) {
    if (std::ranges::count(std::string_view("nzyxc"), axis) == std::ranges::count(axes, axis))
      continue;
    throw InputError(
        "--axes must name each axis once, from n (fields), z, y, x and c (components), as in "
        "x,y,z,c; not " +
        quoted_text(text));
  }
  return axes;
}

}  // namespace

Dimensions without_ones(Dimensions shape) {
  std::erase(shape, 1);
  return shape;
}

Reading reading_of(const Settings& settings) {
  Reading reading{.columns = list_of(settings.columns),
                  .array = settings.array,
                  .shape = shape_of(settings.shape),
                  .threads = settings.threads,
                  .takes_magnitudes = settings.data.empty()};  // training sees phases alone
  Meaning& meaning = reading.meaning;
  meaning.axes = axes_of(settings.axes);
  if (settings.as == "polar") meaning.form = Form::polar;
  if (settings.as == "angle") meaning.form = Form::angle;
  if (settings.as == "pair") meaning.form = Form::pair;
  if (settings.as == "vector") meaning.form = Form::vector;
  if (settings.unit == "rad") meaning.turn = 2 * kPi;
  if (settings.unit == "deg") meaning.turn = 360;
  if (settings.unit == "turn") meaning.turn = 1;
  if (settings.unit == "pi") meaning.turn = 2;
  if (settings.boundary != "auto") meaning.open = settings.boundary == "open";
  meaning.kind = kind_named(settings.field);
  if (settings.component_axis != "auto")
    meaning.components_last = settings.component_axis == "last";
  if (settings.ring_per == "row") reading.ring_per = Reading::RingPer::row;
  if (settings.ring_per == "column") reading.ring_per = Reading::RingPer::column;
  return reading;
}

std::int64_t NumberArray::numbers_from(std::size_t axis) const {
  return std::accumulate(shape.begin() + axis, shape.end(), std::int64_t{is_complex ? 2 : 1},
                         std::multiplies());
}

void reshape(NumberArray& array, Dimensions shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : array.shape) count *= extent;
  std::int64_t rest = count;
  for (const std::int64_t extent : shape) rest = rest % extent == 0 ? rest / std::abs(extent) : 0;
  const auto free = std::find(shape.begin(), shape.end(), -1);
  if (rest == 0 || (rest != 1 && free == shape.end())) {
    throw InputError(fmt::format("{} holds {} values, in shape {}, which --shape {} does not fit",
                                 array.place, count, dimensions_text(array.shape),
                                 fmt::join(shape, ",")));
  }
  if (free != shape.end()) *free = rest;
  const Dimensions before = without_ones(array.shape);
  const Dimensions after = without_ones(shape);
  if (!array.stated.axes.empty()) {
    if (before == after) return;
    if (array.stated.axes == "nzyxc" && std::count(&array.shape[1], &array.shape[4], 1) < 2) {
      refuse_shape(array, "as (n, z, y, x, c) by its own account; leave out --shape");
    }
    array.stated.axes.clear();
    array.series = {};
  }
  if (before != after && std::ranges::is_permutation(before, after)) {
    refuse_shape(array, fmt::format("and to reshape it to {} would scramble it; name its axes in "
                                    "the order stored, as in --axes x,y,z,c or --axes n,c,x,y",
                                    dimensions_text(shape)));
  }
  array.shape = std::move(shape);
}

void refuse_shape(const NumberArray& array, const std::string& fault) {
  throw InputError(fmt::format("{} has shape {}{}, {}", array.place, dimensions_text(array.shape),
                               array.is_complex ? " of complex numbers" : "", fault));
}

NumberArray array_in_memory(std::string place, Dimensions shape,
                            std::vector<std::vector<double>> pieces) {
  auto read = [held = std::make_shared<std::vector<std::vector<double>>>(std::move(pieces)),
               piece = std::size_t{0}, done = std::size_t{0}](NumberSpan target) mutable {
    for (auto values = std::get<std::span<double>>(target); !values.empty();) {
      std::vector<double>& numbers = held->at(piece);
      const std::size_t count = std::min(values.size(), numbers.size() - done);
      std::copy_n(numbers.data() + done, count, values.data());
      values = values.subspan(count);
      done += count;
      if (done < numbers.size()) continue;
      numbers = std::vector<double>();
      ++piece;
      done = 0;
    }
  };
  return {.place = std::move(place), .shape = std::move(shape), .read = std::move(read)};
}

NumberArray numbers_of(const ArrayView& view) {
  NumberArray array{.place = "the array", .shape = view.shape};
  std::visit(
      [&]<typename Value>(std::span<const Value> values) {
        using Number = decltype(std::real(Value{}));
        double count = 1;  // which cannot overflow
        for (const std::int64_t extent : view.shape) {
          count *= extent < 0 ? NAN : static_cast<double>(extent);
        }
        if (count != static_cast<double>(values.size())) {
          refuse_shape(array, "and " + counted(std::ssize(values), "value"));
        }
        array.is_complex = !std::is_same_v<Value, Number>;
        array.fits_float = std::is_same_v<Number, float>;
        array.read_at = [numbers = reinterpret_cast<const Number*>(values.data())](
                            std::int64_t first, NumberSpan target) {
          std::visit([&](auto to) { std::copy_n(numbers + first, to.size(), to.data()); }, target);
        };
      },
      view.values);
  array.read = [read_at = array.read_at, next = std::int64_t{0}](NumberSpan target) mutable {
    read_at(next, target);
    next += std::visit([](auto numbers) { return std::ssize(numbers); }, target);
  };
  if (!view.charges.empty()) {
    array.labels = [all = view.charges] { return std::vector<double>(all.begin(), all.end()); };
  }
  return array;
}

}  // namespace winding
