#include "host/sources/axis_checks.hpp"

#include <algorithm>
#include <cmath>

#include "host/io/rearrange.hpp"

namespace winding {
namespace {

constexpr std::int64_t kSample = 1 << 12;  // sites

using Numbers = std::vector<double>;

// The mean square of the differences between numbers `apart` from each other.
double roughness(const Numbers& numbers, std::int64_t apart) {
  double sum = 0;
  for (std::size_t i = apart; i < numbers.size(); ++i) {
    const double step = numbers[i] - numbers[i - apart];
    if (std::isfinite(step)) sum += step * step;
  }
  return sum / static_cast<double>(numbers.size() - apart);
}

double power(const Numbers& numbers) {
  double sum = 0;
  for (const double number : numbers) sum += std::isfinite(number) ? number * number : 0;
  return sum / static_cast<double>(numbers.size());
}

// The variance of the squared lengths of vectors of 3, as a share of their squared mean.
// `first(site)` is the place of a vector's first component.
template <typename First>
double length_spread(const Numbers& numbers, std::int64_t stride, First first) {
  const double mean = 3 * power(numbers);
  double sum = 0;
  for (std::int64_t site = 0; site < std::ssize(numbers) / 3; ++site) {
    const double* at = &numbers[first(site)];
    const double length = std::hypot(at[0], at[stride], at[2 * stride]);
    sum += std::pow(length * length / mean - 1, 2);
  }
  return sum / static_cast<double>(numbers.size()) * 3;
}

// Mean squares of the differences along one axis of a sample.
struct Variation {
  double near = 0;  // between neighbours
  double far = 0;   // between any two
};

Variation variation(const Numbers& numbers, std::int64_t stride, std::int64_t extent) {
  Variation all;
  const auto n = static_cast<double>(extent);
  const double lines = static_cast<double>(numbers.size()) / n;
  for (std::int64_t block = 0; block < std::ssize(numbers); block += stride * extent) {
    for (std::int64_t first = block; first < block + stride; ++first) {
      double sum = 0;
      double squares = 0;
      for (std::int64_t i = first + stride; i < first + stride * extent; i += stride) {
        all.near += std::pow(numbers[i] - numbers[i - stride], 2) / (n - 1) / lines;
        sum += numbers[i] - numbers[first];
        squares += std::pow(numbers[i] - numbers[first], 2);
      }
      all.far += 2 * (squares - sum * sum / n) / (n - 1) / lines;
    }
  }
  return all;
}

// Whether (A, B, C, 3) is ubermag's (x, y, z, 3): a texture that runs on along A and B, while only
// noise varies along C, or C is too short for one. In a series of frames it varies along B and C.
bool has_layers_last(NumberArray& array) {
  constexpr std::int64_t kFewestSites = 8;
  constexpr std::int64_t kMostLines = 16;  // of the sample, each way
  constexpr std::int64_t kMostLayers = 256;
  constexpr std::int64_t kTooNarrow = 4;
  constexpr std::int64_t kMostHeld = 1 << 21;  // numbers, of an array that is read only in order
  const std::int64_t layers = array.shape[2];
  const std::int64_t line = 3 * layers;
  const std::int64_t strip = array.numbers_from(1);
  const std::int64_t strips =
      array.read_at ? array.shape[0] : std::min(array.shape[0], kMostHeld / strip);
  if (std::min(strips, array.shape[1]) < kFewestSites || layers > kMostLayers) return false;
  const Numbers held = array.read_at ? Numbers() : peek(array, 0, strips * strip);
  const std::int64_t rows = std::min(strips - 1, kMostLines);
  const std::int64_t columns = std::min(array.shape[1], kMostLines);
  Numbers sample;  // (rows, columns, a line and the next along A, C, 3)
  for (std::int64_t i = 0; i < rows * columns * 2; ++i) {
    const std::int64_t first = ((strips - 1) * (i / 2 / columns) / rows + i % 2) * strip +
                               array.shape[1] * (i / 2 % columns) / columns * line;
    std::ranges::replace_copy_if(
        held.empty() ? peek(array, first, line) : Numbers(&held[first], &held[first] + line),
        std::back_inserter(sample), [](double number) { return !std::isfinite(number); }, 0);
  }
  const Variation along_c = variation(sample, 3, layers);
  const double step = variation(sample, line, 2).near;
  const double noise = std::min(step, along_c.near);
  const double along_a = variation(sample, 2 * line * columns, rows).far - noise;
  const double texture = std::min(along_a, variation(sample, 2 * line, columns).far - noise);
  return texture > 0.25 * noise + 1e-4 * power(sample) && step - noise < 0.5 * along_a &&
         (layers <= kTooNarrow || along_c.far - noise < 0.15 * texture);
}

void check_layers_last(NumberArray& array) {
  if (has_layers_last(array)) {
    refuse_shape(array,
                 "and its texture lies along the first two axes; say --axes x,y,z,c for ubermag's "
                 "order, or --axes n,y,x,c if these are frames");
  }
  array.remark += "; if it is ubermag's (x, y, z, 3), say --axes x,y,z,c";
}

// (3, z, y, x) with three layers passes for three fields, but their vectors differ in length.
void check_three_layers(NumberArray& array) {
  const std::int64_t layer = array.numbers_from(2);
  const std::int64_t run = std::min(layer, kSample);
  Numbers middles;  // (3, 3, run)
  for (int i = 0; i < 9; ++i) {
    const Numbers part = peek(array, i * layer + (layer - run) / 2, run);
    middles.insert(middles.end(), part.begin(), part.end());
  }
  const double along_first = length_spread(middles, 3 * run, std::identity());
  const double along_second =
      length_spread(middles, run, [&](std::int64_t site) { return site + site / run * 2 * run; });
  if (!(along_second > 0.01 + 2 * along_first)) return;
  refuse_shape(array,
               "and its first axis looks like the components; say --axes c,z,y,x if it is, or "
               "--axes n,c,y,x");
}

// A list of spins passes for rings of three sites, but they have one length.
void check_spins(NumberArray& array) {
  constexpr std::int64_t kTooManyForChance = 9;
  if (array.shape[0] < kTooManyForChance) return;
  const Numbers first = peek(array, 0, 3 * std::min(array.shape[0], kSample));
  if (!(length_spread(first, 1, [](std::int64_t site) { return 3 * site; }) < 1e-4)) return;
  refuse_shape(array,
               "and its rows look like spins; give their plane with --shape Y,X,3, or say --axes "
               "n,x if they are rings of 3 angles");
}

}  // namespace

void check_usual_order(NumberArray& array, const FieldAxes& axes) {
  const Lattice& lattice = axes.lattice;
  if (facts_of(lattice.kind).site == Site::complex_vector) {
    if (array.is_complex && lattice.height < std::min(lattice.width, lattice.components())) {
      refuse_shape(array,
                   "so its components may come first or last; name its axes, as in --axes "
                   "n,c,y,x or --axes n,y,x,c");
    }
  } else if (lattice.channels == 3 && lattice.axes() == 2 && array.shape.size() == 4) {
    if (axes.order == "yxc") check_layers_last(array);
    if (axes.order == "cyx" && axes.count == 3) check_three_layers(array);
  } else if (axes.order == "x" && lattice.width == 3) {
    check_spins(array);
  }
}

std::string hint_for_rings(NumberArray& array, const FieldAxes& axes) {
  constexpr std::int64_t kFewestRows = 8;
  const std::int64_t width = axes.lattice.width;
  if (axes.count < kFewestRows || width > kSample || axes.order.starts_with('c') || axes.is_polar)
    return "";
  const std::int64_t rows = std::clamp(kSample / width, std::int64_t{4}, axes.count);
  const Numbers numbers = peek(array, 0, rows * axes.numbers_per_field());
  Numbers units;  // (rows, width, 2)
  for (std::int64_t i = 0; i < rows * width; ++i) {
    const double angle = axes.are_angles() ? numbers[i] * 2 * kPi / axes.turn.value_or(2 * kPi)
                                           : std::atan2(numbers[2 * i + 1], numbers[2 * i]);
    units.insert(units.end(), {std::cos(angle), std::sin(angle)});
  }
  // Noisy copies of one ring are alike too, but no less so for being further apart.
  const double across = roughness(units, 2 * width);
  const double along = roughness(units, 2);
  if (across >= 0.5 || roughness(units, 4 * width) <= 1.15 * across) return "";
  if (along > 0.25 && along > 8 * across) {
    return "; its columns are smoother than its rows, so if those are the rings say --axes x,n";
  }
  return across < 4 * along
             ? "; each is much like the next, so if they are the rows of one plane say --field xy"
             : "";
}

}  // namespace winding
