#include "host/sources/field_axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

// An array's shape, with its axes named: an optional count of fields, then those of `order`.
struct NamedShape {
  Dimensions shape;
  std::string order;

  [[nodiscard]] std::int64_t extent(char axis) const {
    const std::size_t place = order.find(axis);
    return place == std::string::npos ? 1 : shape[shape.size() - order.size() + place];
  }
  [[nodiscard]] bool has_rank() const {
    return shape.size() == order.size() || shape.size() == order.size() + 1;
  }
  // `channels` may be 0, for any.
  [[nodiscard]] bool fits(std::int64_t channels, std::int64_t fewest_sites) const {
    return has_rank() && std::ranges::all_of(order, [&](char axis) {
             return axis == 'c' ? channels == 0 || extent(axis) == channels
                                : extent(axis) >= fewest_sites;
           });
  }
};

std::string sites_order(const KindFacts& facts) {
  const std::string order = std::string("zyx").substr(3 - facts.axes);
  return facts.array.x_first ? std::string(order.rbegin(), order.rend()) : order;
}

// "(y, x, 3) or (N, y, x, 3)"
std::string shapes_text(std::string_view order, const std::string& channels = "") {
  return fmt::format("({0}) or (N, {0})", axes_text(order, channels));
}

// With no kind stated, an array holds o3 fields if it has their shape, and otherwise rings.
FieldKind kind_of(const NumberArray& array, const Meaning& meaning) {
  if (meaning.kind) return *meaning.kind;
  const Dimensions& shape = array.shape;
  const auto axes = std::ranges::count_if(shape, [](std::int64_t n) { return n > 1; });
  if (array.is_complex) {
    if (axes < 3) return FieldKind::ring;
    refuse_shape(array, "which rings do not have; for (N, y, x, components) say --field cpn");
  }
  // (3, 2, L) is three rings, so a side of 2 needs --field.
  const bool fits = NamedShape{shape, "yxc"}.fits(3, 3) || NamedShape{shape, "cyx"}.fits(3, 3);
  if (meaning.form == Form::vector || (meaning.form == Form::unknown && fits)) return FieldKind::o3;
  if (shape.size() == 4 && NamedShape{shape, "xyc"}.fits(2, 3)) {
    refuse_shape(array, "which rings do not have; for link angles (N, x, y, 2) say --field u1");
  }
  return axes > 3 ? FieldKind::o3 : FieldKind::ring;
}

// A site that is a point on the circle may be an angle, a complex number or a pair (Re, Im).
NamedShape as_phases(const NumberArray& array, const Meaning& meaning, const KindFacts& facts) {
  Dimensions shape = array.shape;
  if (!shape.empty()) shape.erase(std::remove(shape.begin() + 1, shape.end(), 1), shape.end());
  const std::string sites = sites_order(facts);
  const std::string plural = facts.noun + std::string("s");
  NamedShape angles{shape, sites};
  NamedShape first{shape, 'c' + sites};
  NamedShape last{shape, sites + 'c'};
  Form form = meaning.form;
  if (form == Form::vector) refuse_shape(array, "and --as vector does not fit " + plural);
  if (array.is_complex) {
    if (form == Form::angle) refuse_shape(array, "so --as angle does not fit it");
    shape.push_back(2);
    if (angles.has_rank()) return {shape, last.order};
    refuse_shape(array, fmt::format("and {} of them have shape {}; --shape reshapes it", plural,
                                    shapes_text(sites)));
  }
  if (form == Form::unknown && angles.has_rank() && first.fits(2, 0)) {
    if (meaning.turn) return angles;
    refuse_shape(array, fmt::format("which is two {} of angles or one of (Re, Im); say which, "
                                    "with --as angle or --as pair",
                                    plural));
  }
  if (form != Form::angle && first.fits(2, 0)) return first;
  if (form != Form::angle && last.fits(2, 0)) return last;
  if (form != Form::pair && angles.has_rank()) return angles;
  refuse_shape(array, fmt::format("and {} (N, {}) or (N, {}); --shape reshapes it",
                                  form == Form::pair
                                      ? "--as pair needs"
                                      : plural + " are angles " + shapes_text(sites) + ", or pairs",
                                  axes_text(first.order, "2"), axes_text(last.order, "2")));
}

NamedShape as_vectors(const NumberArray& array, const Meaning& meaning, const KindFacts& facts) {
  const NamedShape first{array.shape, 'c' + sites_order(facts)};
  const NamedShape last{array.shape, sites_order(facts) + 'c'};
  const bool is_first = first.fits(facts.channels, 2) && !meaning.components_last.value_or(false);
  const bool is_last = last.fits(facts.channels, 2) && meaning.components_last.value_or(true);
  if (array.is_complex || (!is_first && !is_last)) {
    const std::string channels = std::to_string(facts.channels);
    refuse_shape(
        array,
        fmt::format("and {}s are real (N, {}) or (N, {}), with at least 2 sites "
                    "each way; --shape reshapes it, as in --shape {}32,{} for rows of 32 sites",
                    facts.noun, axes_text(first.order, channels), axes_text(last.order, channels),
                    facts.axes > 2 ? "16,64," : "64,", channels));
  }
  if (is_first && is_last) {
    refuse_shape(array,
                 "so its components may come first or last; say which, with "
                 "--component-axis first or --component-axis last");
  }
  return is_first ? first : last;
}

NamedShape as_complex_vectors(const NumberArray& array, const Meaning& meaning,
                              const KindFacts& facts) {
  NamedShape named{array.shape, sites_order(facts) + 'c'};
  if (named.fits(0, 2) && (array.is_complex || meaning.form == Form::pair)) {
    if (array.is_complex) named.shape.back() *= 2;
    if (named.extent('c') >= 4 && named.extent('c') % 2 == 0) return named;
  }
  refuse_shape(array, fmt::format("and {}s are complex {}; --shape reshapes it, and --as pair "
                                  "takes a last axis of Re, Im, Re, Im, …",
                                  facts.noun, shapes_text(named.order, "components")));
}

NamedShape as_links(const NumberArray& array, const KindFacts& facts) {
  NamedShape named{array.shape, sites_order(facts) + 'c'};
  if (named.fits(facts.channels, 2) && !array.is_complex) return named;
  refuse_shape(array, fmt::format("and {}s are real angles {}; --shape reshapes it", facts.noun,
                                  shapes_text(named.order, std::to_string(facts.channels))));
}

NamedShape named_shape(const NumberArray& array, const Meaning& meaning, const KindFacts& facts) {
  if (facts.site == Site::complex_vector) return as_complex_vectors(array, meaning, facts);
  if (facts.site == Site::link_angles) return as_links(array, facts);
  return facts.channels == 2 ? as_phases(array, meaning, facts) : as_vectors(array, meaning, facts);
}

}  // namespace

std::int64_t FieldAxes::stride(char axis) const {
  std::int64_t stride = 1;
  for (auto faster = order.rbegin(); faster != order.rend(); ++faster) {
    if (*faster == axis) return stride;
    stride *= *faster == 'c'   ? lattice.channels
              : *faster == 'x' ? lattice.width
              : *faster == 'y' ? lattice.height
                               : lattice.depth;
  }
  return 0;
}

FieldAxes axes_of(const NumberArray& array, const Meaning& meaning) {
  constexpr std::int64_t kMostRingSites = 1 << 27;
  constexpr std::int64_t kMostNumbers = 1 << 30;
  if (std::ranges::count(array.shape, 0) > 0) {
    throw InputError(
        fmt::format("{} is empty: its shape is {}", array.place, dimensions_text(array.shape)));
  }
  const FieldKind kind = kind_of(array, meaning);
  const KindFacts facts = facts_of(kind);
  const NamedShape named = named_shape(array, meaning, facts);
  const std::int64_t sites = named.extent('z') * named.extent('y') * named.extent('x');
  const std::int64_t channels = std::max<std::int64_t>(named.extent('c'), facts.channels);
  const std::int64_t most_sites = facts.axes == 1 ? kMostRingSites : kMostPlaneSites;
  if (sites < 3 || sites > most_sites || sites * channels > kMostNumbers) {
    throw InputError(
        fmt::format("{} has {}s of {}, and the limits are 3 and {} sites, and {} numbers",
                    array.place, facts.noun, counted(sites, "site"), most_sites, kMostNumbers));
  }
  if (!named.fits(0, 2)) refuse_shape(array, "and a field has at least 2 sites each way");
  const auto extent = [&](char axis) { return static_cast<int>(named.extent(axis)); };
  return {.lattice = {kind, static_cast<int>(channels), extent('y'), extent('x'),
                      meaning.open.value_or(array.is_open_by_default), extent('z')},
          .count = named.shape.size() > named.order.size() ? named.shape[0] : 1,
          .order = named.order};
}

std::string axes_text(std::string_view order, const std::string& channels) {
  const bool is_ring = order.find('y') == std::string_view::npos;
  std::string text;
  for (const char axis : order) {
    if (!text.empty()) text += ", ";
    text += axis == 'c' ? channels : std::string(1, is_ring ? 'L' : axis);
  }
  return text;
}

}  // namespace winding
