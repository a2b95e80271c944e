#include "host/sources/field_axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/io/rearrange.hpp"
#include "host/sources/axis_checks.hpp"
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

bool has(std::string_view axes, char axis) { return axes.find(axis) != std::string_view::npos; }

// A reshape can add axes to a list of numbers. Any more that it did would scramble them.
std::string way_out(const NumberArray& array, const KindFacts& facts) {
  const auto rank = std::ranges::count_if(array.shape, [](std::int64_t n) { return n > 1; });
  if (rank < 3 && rank <= facts.axes) return "--shape gives a list of numbers its axes";
  return fmt::format("--axes names any other order, as in --axes {}",
                     facts.axes == 1          ? "x,n,c"
                     : facts.array.x_first    ? "n,c,x,y"
                     : array.shape.size() > 4 ? "n,z,y,x,c"
                     : facts.channels == 3    ? "x,y,z,c or --axes c,z,y,x"
                                              : "n,c,y,x");
}

Meaning meaning_of(const Meaning& flags, const Meaning& stated) {
  // Magnitudes that come with angles leave them angles.
  const bool keeps_form =
      flags.form == Form::unknown || (flags.form == Form::angle && stated.form == Form::polar);
  return {keeps_form ? stated.form : flags.form, flags.turn ? flags.turn : stated.turn,
          flags.open ? flags.open : stated.open, flags.kind ? flags.kind : stated.kind,
          flags.components_last ? flags.components_last : stated.components_last};
}

// A letter for each of the array's axes, from --axes or the file; empty where neither names them.
std::string axis_names(NumberArray& array, std::string names) {
  if (const std::string& stated = array.stated.axes; !stated.empty()) {
    if (stated.ends_with(names)) return stated;
    throw InputError(array.place + " says where its sites lie, so --axes does not apply to it");
  }
  if (names.empty()) return names;
  const std::string typed = fmt::to_string(fmt::join(names, ","));
  if (array.stated.components_last && !has(names, 'c')) names += 'c';
  Dimensions shape = array.shape;
  if (shape.size() > names.size()) std::erase(shape, 1);
  if (shape.size() != names.size()) {
    refuse_shape(array, fmt::format("and --axes {} must have a letter for each axis", typed));
  }
  array.shape = shape;
  return names;
}

[[noreturn]] void ask_for_kind(const NumberArray& array) {
  refuse_shape(array, array.is_complex
                          ? "which rings do not have; say --field cpn for (N, y, x, components), "
                            "--field u1 for links (N, x, y, 2), or --field xy for (N, y, x)"
                          : "which rings do not have; say --field u1 for link angles (N, x, y, 2), "
                            "or --field xy for angles or pairs on a plane; --axes names any order");
}

// With no kind stated, named axes hold rings, o3 fields or phases on a plane.
FieldKind kind_of(const NumberArray& array, const Meaning& meaning, const NamedShape& named) {
  if (std::ranges::count_if(named.order, [](char axis) { return has("zyx", axis); }) < 2) {
    return FieldKind::ring;
  }
  const std::int64_t channels = named.extent('c');
  if (channels > 2 && !array.is_complex) return FieldKind::o3;
  const bool is_pair = meaning.form == Form::pair || meaning.form == Form::polar;
  if (channels == 1 || (is_pair && !array.is_complex)) return kKindOf<kinds::Xy>;
  ask_for_kind(array);
}

// An array with no names holds o3 fields if it has their shape, and otherwise rings.
FieldKind kind_of(const NumberArray& array, const Meaning& meaning) {
  const Dimensions& shape = array.shape;
  const auto axes = std::ranges::count_if(shape, [](std::int64_t n) { return n > 1; });
  if (array.is_complex) {
    if (axes < 3) return FieldKind::ring;
    ask_for_kind(array);
  }
  // (3, 2, L) is three rings, so a side of 2 needs --field.
  const bool fits = NamedShape{shape, "yxc"}.fits(3, 3) || NamedShape{shape, "cyx"}.fits(3, 3);
  if (meaning.form == Form::vector || (meaning.form == Form::unknown && fits)) return FieldKind::o3;
  const bool has_three = std::ranges::count(shape, 3) > 0;
  if (shape.size() == 4 && (NamedShape{shape, "xyc"}.fits(2, 3) || (axes > 3 && !has_three))) {
    ask_for_kind(array);
  }
  return axes > 3 || (shape.size() > 3 && axes == 3 && has_three && !std::ranges::count(shape, 2))
             ? FieldKind::o3
             : FieldKind::ring;
}

void check_form(const NumberArray& array, Form flag, const KindFacts& facts) {
  const bool is_phase = facts.site == Site::unit_vector && facts.channels == 2;
  const char* misfit =
      flag == Form::angle && facts.site != Site::link_angles && (!is_phase || array.is_complex)
          ? "angle"
      : flag == Form::pair && !is_phase && facts.site != Site::complex_vector        ? "pair"
      : flag == Form::polar && (!is_phase || array.is_complex)                       ? "polar"
      : flag == Form::vector && (facts.axes == 1 || facts.site == Site::link_angles) ? "vector"
                                                                                     : nullptr;
  if (misfit == nullptr) return;
  refuse_shape(array, fmt::format("and holds {}s, so --as {} does not fit it", facts.noun, misfit));
}

// Whether a site may be this many real numbers.
bool holds_a_site(const NumberArray& array, std::int64_t numbers, Form form,
                  const KindFacts& facts) {
  if (facts.site == Site::complex_vector) {
    return numbers >= 4 && numbers % 2 == 0 && (array.is_complex || form == Form::pair);
  }
  if (facts.site == Site::link_angles || facts.channels != 2) {
    return numbers == facts.channels && !array.is_complex;
  }
  return numbers == 1 ? form == Form::unknown || form == Form::angle
                      : numbers == 2 && (array.is_complex || form != Form::angle);
}

// Reorders the array to the usual axes of its kind. The sites' axes that it has become x, y and z,
// in that order, and a third beside a plane counts its layers.
NamedShape by_names(NumberArray& array, const NamedShape& stored, Form form,
                    const KindFacts& facts) {
  std::string fields = has(stored.order, 'n') ? "n" : "";
  std::string sites;
  std::ranges::copy_if(std::string_view("zyx"), std::back_inserter(sites),
                       [&](char axis) { return has(stored.order, axis); });
  while (std::ssize(sites) > facts.axes && (facts.axes > 1 || stored.extent(sites[0]) == 1)) {
    const auto flat = std::ranges::find_if(sites, [&](char a) { return stored.extent(a) == 1; });
    const auto layers = flat != sites.end() ? flat : sites.begin();
    fields += *layers;
    sites.erase(layers);
  }
  const std::int64_t numbers = stored.extent('c') * (array.is_complex ? 2 : 1);
  if (std::ssize(sites) != facts.axes || !holds_a_site(array, numbers, form, facts)) {
    refuse_shape(array, fmt::format("with the axes {}, which do not fit {}s: those are ({}); "
                                    "check --axes, --field and --as",
                                    fmt::join(stored.order, ","), facts.noun,
                                    axes_text(sites_order(facts) + 'c',
                                              facts.site == Site::complex_vector
                                                  ? "complex components"
                                                  : std::to_string(facts.channels))));
  }
  std::int64_t count = 1;
  for (const char axis : fields) count *= stored.extent(axis);
  if (facts.axes == 2) {
    array.series.plane = {sites[1], sites[0]};
    if (has(fields, 'n')) array.series.layers = count / stored.extent('n');
  }
  if (facts.array.x_first) std::ranges::reverse(sites);

  NamedShape named{{count}, sites_order(facts)};
  for (const char axis : sites) named.shape.push_back(stored.extent(axis));
  const bool is_last = stored.order.ends_with('c') || array.is_complex || form == Form::polar;
  if (has(stored.order, 'c')) sites.insert(is_last ? sites.size() : 0, "c");
  if (numbers > 1) {
    named.order.insert(is_last ? named.order.size() : 0, "c");
    named.shape.insert(is_last ? named.shape.end() : named.shape.begin() + 1, numbers);
  }
  reorder(array, stored.order, fields + sites);
  return named;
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
  const Form form = meaning.form == Form::vector ? Form::pair : meaning.form;
  const std::string advice =
      way_out(array, facts) + (facts.axes == 1 ? ", and --field xy reads angles on a plane" : "");
  if (array.is_complex) {
    shape.push_back(2);
    if (angles.has_rank()) return {shape, last.order};
    refuse_shape(
        array, fmt::format("and {} of them have shape {}; {}", plural, shapes_text(sites), advice));
  }
  if (form == Form::unknown && angles.has_rank() && first.fits(2, 0)) {
    if (meaning.turn) return angles;
    refuse_shape(array, fmt::format("which is two {} of angles or one of (Re, Im); say which, "
                                    "with --as angle or --as pair",
                                    plural));
  }
  if (form != Form::angle && form != Form::polar && first.fits(2, 0)) return first;
  if (form != Form::angle && last.fits(2, 0)) return last;
  const bool may_be_angles = form == Form::unknown || form == Form::angle;
  if (may_be_angles && angles.has_rank()) return angles;
  refuse_shape(
      array, fmt::format("and {} are {}pairs {}(N, {}); {}", plural,
                         may_be_angles ? "angles " + shapes_text(sites) + ", or " : "",
                         form == Form::polar ? "" : "(N, " + axes_text(first.order, "2") + ") or ",
                         axes_text(last.order, "2"), advice));
}

NamedShape as_vectors(const NumberArray& array, const Meaning& meaning, const KindFacts& facts) {
  const NamedShape first{array.shape, 'c' + sites_order(facts)};
  const NamedShape last{array.shape, sites_order(facts) + 'c'};
  const bool is_first = first.fits(facts.channels, 2) && !meaning.components_last.value_or(false);
  const bool is_last = last.fits(facts.channels, 2) && meaning.components_last.value_or(true);
  if (array.is_complex || (!is_first && !is_last)) {
    const std::string channels = std::to_string(facts.channels);
    refuse_shape(array, fmt::format("and {}s are real (N, {}) or (N, {}), with at least 2 sites "
                                    "each way; {}",
                                    facts.noun, axes_text(first.order, channels),
                                    axes_text(last.order, channels), way_out(array, facts)));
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
  if (named.fits(0, 2)) {
    if (array.is_complex) named.shape.back() *= 2;
    if (holds_a_site(array, named.extent('c'), meaning.form, facts)) return named;
  }
  refuse_shape(array, fmt::format("and {}s are complex {}; {}, and --as pair takes components as "
                                  "Re, Im, Re, Im, …",
                                  facts.noun, shapes_text(named.order, "components"),
                                  way_out(array, facts)));
}

NamedShape as_links(const NumberArray& array, const KindFacts& facts) {
  NamedShape named{array.shape, sites_order(facts) + 'c'};
  if (named.fits(facts.channels, 2)) return named;
  refuse_shape(array, fmt::format("and {}s are links {}; {}", facts.noun,
                                  shapes_text(named.order, std::to_string(facts.channels)),
                                  way_out(array, facts)));
}

NamedShape by_shape(const NumberArray& array, const Meaning& meaning, const KindFacts& facts) {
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

FieldAxes axes_of(NumberArray& array, const Meaning& flags) {
  constexpr std::int64_t kMostRingSites = 1 << 27;
  constexpr std::int64_t kMostNumbers = 1 << 30;
  if (std::ranges::count(array.shape, 0) > 0) {
    throw InputError(
        fmt::format("{} is empty: its shape is {}", array.place, dimensions_text(array.shape)));
  }
  Meaning meaning = meaning_of(flags, array.stated);
  const std::string names = axis_names(array, flags.axes);
  const NamedShape stored{array.shape, names};
  const FieldKind kind = meaning.kind    ? *meaning.kind
                         : names.empty() ? kind_of(array, meaning)
                                         : kind_of(array, meaning, stored);
  const KindFacts facts = facts_of(kind);
  check_form(array, flags.form, facts);
  if (facts.site == Site::link_angles && array.is_complex) {
    take_phases(array);
    meaning.turn = 2 * kPi;
  }
  const NamedShape named = names.empty() ? by_shape(array, meaning, facts)
                                         : by_names(array, stored, meaning.form, facts);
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
  FieldAxes axes{.lattice = {kind, static_cast<int>(channels), extent('y'), extent('x'),
                             meaning.open.value_or(array.is_open_by_default), extent('z')},
                 .count = named.shape.size() > named.order.size() ? named.shape[0] : 1,
                 .order = named.order,
                 .turn = meaning.turn,
                 .is_polar = meaning.form == Form::polar};
  FrameSeries& series = array.series;
  const std::int64_t layers = series.layers > 0 ? series.layers : axes.count;
  if (axes.count % layers != 0 ||
      (!series.times.empty() && std::ssize(series.times) != axes.count / layers)) {
    series = {};  // an array beside the fields only had the right name
  }
  if (!flags.axes.empty()) array.remark += fmt::format(", stored as ({})", fmt::join(names, ", "));
  if (series.plane != "xy") {
    array.remark += fmt::format(", in the plane ({})", fmt::join(series.plane, ", "));
  }
  if (!names.empty() || array.stated.kind || flags.components_last) return axes;
  if (meaning.form != Form::angle) check_usual_order(array, axes);
  if (!meaning.kind && facts.axes == 1) array.remark += hint_for_rings(array, axes);
  return axes;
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
