#include "host/io/numpy/positions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "host/io/grid.hpp"
#include "host/io/rearrange.hpp"
#include "kernels/fields/kinds.hpp"

namespace winding {
namespace {

// Coordinates that change along one of their axes alone.
struct Line {
  char letter = 'x';
  Dimensions shape;  // without ones
  std::int64_t axis = 0;
  int direction = 0;  // 1 if they rise, −1 if they fall, and 0 if they are no line in order

  [[nodiscard]] bool fits(const Dimensions& array, std::string_view order) const {
    const std::int64_t first = std::ranges::find(order, letter) - order.begin() - axis;
    return first >= 0 && first + std::ssize(shape) <= std::ssize(array) &&
           std::equal(shape.begin(), shape.end(), array.begin() + first);
  }
};

// A periodic axis may start anywhere, as numpy.fft.fftfreq does.
Line line_of(const Coordinates& given, bool is_open) {
  Line line{given.letter, without_ones(given.shape)};
  const std::vector<double>& at = given.values;
  const double rounding = 1e-6 * (std::ranges::max(at) - std::ranges::min(at));
  for (std::int64_t stride = std::ssize(at); line.axis < std::ssize(line.shape); ++line.axis) {
    const std::int64_t extent = line.shape[line.axis];
    stride /= extent;
    bool is_line = true;
    for (std::int64_t i = 0; is_line && i < std::ssize(at); ++i) {
      is_line = std::abs(at[i] - at[i / stride % extent * stride]) <= rounding;
    }
    if (!is_line) continue;
    for (const int sign : {1, -1}) {
      std::int64_t steps = 0;
      for (std::int64_t i = 1; i < extent + (is_open || extent == 2 ? 0 : 1); ++i) {
        if (sign * (at[i % extent * stride] - at[(i - 1) * stride]) > 0) ++steps;
      }
      if (steps == extent - 1) line.direction = sign;
    }
    return line;
  }
  return {line.letter, line.shape};
}

// Whether `order` has the components where the array and the flags allow them.
bool fits_components(const NumberArray& array, const Meaning& flags, std::string_view order) {
  const KindFacts facts = facts_of(flags.kind.value_or(FieldKind::o3));
  const bool is_phase = facts.site == Site::unit_vector && facts.channels == 2;
  const std::optional<bool> last =
      array.stated.components_last ? array.stated.components_last : flags.components_last;
  const Form form = flags.form == Form::unknown ? array.stated.form : flags.form;
  const bool is_one_number = is_phase && (array.is_complex || (form == Form::angle && !last));
  const std::size_t c = order.find('c');
  if (c == std::string_view::npos) return is_one_number || (is_phase && form == Form::unknown);
  return !is_one_number && (!last || *last == order.ends_with('c')) &&
         (facts.site == Site::complex_vector || without_ones(array.shape)[c] == facts.channels);
}

// The letters that the axes longer than 1 may have: those of --axes, or all that fit.
std::set<std::string> orders_of(const NumberArray& array, const std::vector<Line>& lines,
                                const Meaning& flags) {
  const Dimensions shape = without_ones(array.shape);
  std::set<std::string> orders;
  std::string letters = "cnxyz";
  do {
    const std::string order = letters.substr(0, shape.size());
    const auto fits = [&](char letter) {
      const auto line = std::ranges::find(lines, letter, &Line::letter);
      if (line != lines.end()) return line->fits(shape, order);
      return order.find(letter) == std::string::npos ||
             (letter == 'z' && (order.starts_with("nz") || !flags.axes.empty()));
    };
    if (order.size() == shape.size() && fits('x') && fits('y') && fits('z') &&
        (!flags.axes.empty() || fits_components(array, flags, order))) {
      orders.insert(order);
    }
  } while (std::ranges::next_permutation(letters).found);
  return orders;
}

// Those of --axes, for the axes longer than 1.
std::string typed_order(const NumberArray& array, std::string typed) {
  if (array.stated.components_last && typed.find('c') == std::string::npos) typed += 'c';
  for (std::size_t i = typed.size() == array.shape.size() ? typed.size() : 0; i-- > 0;) {
    if (array.shape[i] == 1) typed.erase(i, 1);
  }
  return typed;
}

// As a table's rows. Empty unless there are coordinates for each site, and they make a grid.
std::optional<NumberArray> as_list(NumberArray array, const std::vector<Coordinates>& all) {
  if (array.shape.back() == all[0].shape.back() && !array.stated.components_last) {
    array.shape.push_back(1);
  }
  const std::int64_t sites = array.numbers_from(0) / array.numbers_from(array.shape.size() - 1);
  Positions positions;
  for (const Coordinates& given : all) {
    if (given.shape.size() >= array.shape.size() ||
        !std::equal(given.shape.rbegin(), given.shape.rend(), array.shape.rbegin() + 1)) {
      return {};
    }
    std::vector<double>& along = positions.at(given.letter - 'x');
    while (std::ssize(along) < sites) std::ranges::copy(given.values, std::back_inserter(along));
  }
  if (std::exchange(array.is_complex, false)) {
    array.shape.back() *= 2;
    array.stated.form = Form::pair;
  }
  if (!put_on_grid(array, positions)) return {};
  return array;
}

}  // namespace

bool may_hold_planes(const NumberArray& array, const Meaning& flags) {
  if (array.shape.empty() || array.numbers_from(0) == 0) return false;
  if (flags.kind) return facts_of(*flags.kind).axes == 2;
  if (flags.axes.find_first_of("yz") != std::string::npos) return true;
  const auto is_vector = [](Form form) { return form == Form::unknown || form == Form::vector; };
  return !array.is_complex && is_vector(flags.form) && is_vector(array.stated.form) &&
         (array.shape.size() > 2 ? std::ranges::count(array.shape, 3) > 0
                                 : array.shape.back() == 3);
}

bool lay_out(NumberArray& array, const std::vector<Coordinates>& all, const Reading& reading) {
  const Meaning& flags = reading.meaning;
  const bool has_links = flags.kind && facts_of(*flags.kind).site == Site::link_angles;
  std::vector<Line> lines;
  bool are_lines = true;
  std::string reversed;
  for (const Coordinates& given : all) {
    const Line& line = lines.emplace_back(line_of(given, flags.open.value_or(false)));
    // A link may point to the next site in the array, or to that with the next coordinate.
    are_lines &= has_links ? line.direction > 0 : line.direction != 0;
    if (line.direction < 0) reversed += line.letter;
  }
  std::set<std::string> orders = orders_of(array, lines, flags);
  if (orders.empty() || !are_lines) {
    if (!flags.axes.empty()) return false;
    if (std::optional<NumberArray> list = has_links ? std::nullopt : as_list(array, all)) {
      array = std::move(*list);
      return true;
    }
    const Dimensions shape = without_ones(array.shape);
    const Dimensions& mesh = lines[0].shape;
    const bool is_mesh = mesh.size() > 1 && std::search(shape.begin(), shape.end(), mesh.begin(),
                                                        mesh.end()) != shape.end();
    if (reading.has_layout() || (orders.empty() && !is_mesh)) return false;
    refuse_shape(array,
                 "and the coordinates beside it are no square grid in order; resample it, or say "
                 "--axes, as in y,x,c or x,y,c, to take the sites as they are stored");
  }
  const auto is_usual = [](const std::string& order) { return order.find('n', 1) > order.size(); };
  if (!flags.axes.empty()) {
    const std::string typed = typed_order(array, flags.axes);
    if (!orders.contains(typed)) refuse_shape(array, "and --axes contradicts its coordinates");
    orders = {typed};
  } else if (std::ranges::any_of(orders, is_usual)) {
    std::erase_if(orders, std::not_fn(is_usual));
  }
  if (orders.size() > 1) {
    refuse_shape(array,
                 fmt::format("which its coordinates fit in more than one way; say --axes {} "
                             "or --axes {}",
                             fmt::join(*orders.rbegin(), ","), fmt::join(*orders.begin(), ",")));
  }
  const Dimensions stored = std::exchange(array.shape, without_ones(array.shape));
  reorder(array, *orders.begin(), *orders.begin(), reversed);
  if (flags.axes.empty()) {
    array.stated.axes = *orders.begin();
  } else {
    array.shape = stored;
  }
  return true;
}

}  // namespace winding
