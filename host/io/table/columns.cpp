#include "host/io/table/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "host/system/text.hpp"
#include "kernels/fields/kinds.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

using Columns = std::vector<std::size_t>;
using Rows = ColumnChoice::Rows;

// Fewer columns than this are likelier to be different quantities than the sites of a ring.
constexpr std::size_t kWideTable = 8;

class Chooser {
 public:
  Chooser(const TableLayout& layout, const Reading& reading, const std::string& source)
      : layout_(layout), reading_(reading), source_(source), form_(reading.meaning.form) {}

  [[nodiscard]] std::optional<ColumnChoice> choose_grid() const {
    const std::optional<FieldKind> kind = reading_.meaning.kind;
    if ((kind && facts_of(*kind).axes == 1) || reading_.ring_per != Reading::RingPer::unknown ||
        (!reading_.shape.empty() && !reading_.meaning.axes.empty())) {
      return std::nullopt;
    }
    Columns positions = named_positions();
    // With no header, --columns may give them before the vector.
    const std::size_t given = reading_.columns.size();
    if (layout_.names.empty() && !reading_.has_layout() && (given == 5 || given == 6)) {
      const Columns all = by_flag();
      positions = {all[0], all[1], given == 6 ? all[2] : kNone, kNone};
    }
    if (positions.empty()) return std::nullopt;
    std::optional<ColumnChoice> choice = named_vector(positions);
    if (!choice) {
      choice = of_columns(without(reading_.columns.empty() ? by_names() : by_flag(), positions));
      Columns& columns = choice->columns;
      const bool is_vector = columns.size() == 3 && (given > 0 || has_axes(columns));
      const bool is_pair = columns.size() == 2 && (has_parts(columns) || has_axes(columns));
      const bool is_angle = columns.size() == 1 && name(columns[0]).role == Role::angle;
      // A ring may lie on a plane too, and with --shape it stays one.
      const bool is_phase = reading_.shape.empty() && (is_pair || is_angle);
      if (columns.empty() || !(is_vector || is_phase || kind || form_ == Form::vector)) {
        return std::nullopt;
      }
      choice->stated.form = is_vector ? Form::vector : is_pair ? Form::pair : Form::unknown;
      add_magnitudes(*choice);
    }
    choice->ring = choice->site = choice->label = std::nullopt;
    choice->positions = std::move(positions);
    return choice;
  }

  [[nodiscard]] ColumnChoice choose() const {
    if (std::optional<ColumnChoice> vector = named_vector({})) return *vector;
    ColumnChoice choice = of_columns(reading_.columns.empty() ? by_names() : by_flag());
    if (!reading_.has_layout()) {
      add_magnitudes(choice);
      if (choice.stated.form == Form::polar) return choice;
      std::tie(choice.rows, choice.stated.form) =
          arrangement(choice.columns, choice.site.has_value());
    } else if (has_parts(choice.columns)) {
      choice.stated.form = Form::pair;
    }
    return choice;
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  static Columns without(Columns columns, const Columns& others) {
    std::erase_if(columns, [&](std::size_t c) { return std::ranges::count(others, c) > 0; });
    return columns;
  }

  // As ColumnChoice::positions. At least two of x, y and z must be there.
  [[nodiscard]] Columns named_positions() const {
    std::vector<Name> names = layout_.names;
    // Only beside a vector are i and j the x and y of a plane; they may count rings and sites too.
    const bool has_indices =
        !reading_.has_layout() && !vector_among(names, reading_.meaning).empty();
    for (std::size_t c = 0; c < names.size(); ++c) {
      if (!layout_.is_numeric[c]) names[c].symbol.clear();
    }
    Columns found = positions_among(names);
    const auto column = [&](std::initializer_list<std::string_view> symbols) {
      const auto first = std::ranges::find_first_of(names, symbols, {}, &Name::symbol);
      return first == names.end() ? kNone : static_cast<std::size_t>(first - names.begin());
    };
    if (found.empty() && has_indices && column({"i"}) != kNone && column({"j"}) != kNone) {
      found = {column({"i"}), column({"j"}), column({"k"})};
    }
    if (found.empty()) return {};
    found.push_back(column({"t", "time", "frame", "step", "sample", "config", "layer"}));
    return found;
  }

  // Components or polar angles that their names show, or two angles that --columns picks as such.
  [[nodiscard]] std::optional<ColumnChoice> named_vector(const Columns& positions) const {
    Columns columns = vector_among(layout_.names, reading_.meaning);
    const bool wants_o3 = reading_.meaning.kind.value_or(FieldKind::o3) == FieldKind::o3;
    if (!reading_.columns.empty()) {
      const Columns picked = without(by_flag(), positions);
      const bool are_angles = count(picked, Role::angle) == 2;
      if (!wants_o3 || picked.size() != 2 ||
          !(reading_.meaning.kind || (are_angles && form_ == Form::unknown))) {
        return std::nullopt;
      }
      columns = picked;
    }
    const bool are_polar_angles = wants_o3 && columns.size() == 2;
    if (columns.empty() || (are_polar_angles && reading_.ring_per != Reading::RingPer::unknown)) {
      return std::nullopt;
    }
    const std::optional<double> turn = are_polar_angles ? unit_of(columns) : std::nullopt;
    return ColumnChoice{.columns = std::move(columns),
                        .stated = {Form::vector, turn},
                        .are_polar_angles = are_polar_angles};
  }

  // A column of angles takes the magnitudes before it, or else the only ones.
  void add_magnitudes(ColumnChoice& choice) const {
    Columns& columns = choice.columns;
    const auto is_magnitude = [&](std::size_t c) {
      return name(c).is_magnitude && layout_.is_numeric[c];
    };
    if (form_ != Form::unknown && form_ != Form::polar) return;
    if (columns.size() == 2 && is_magnitude(columns[1]) && !is_magnitude(columns[0])) {
      std::swap(columns[0], columns[1]);
    }
    if (columns.size() == 1 && reading_.takes_magnitudes && !is_magnitude(columns[0])) {
      Columns found = where(is_magnitude);
      if (std::ranges::count(found, columns[0] - 1) > 0) found = {columns[0] - 1};
      if (found.size() == 1) columns.insert(columns.begin(), found[0]);
    }
    if (columns.size() != 2) return;
    const Name& second = name(columns[1]);
    if (form_ != Form::polar) {
      if (!is_magnitude(columns[0]) || second.is_magnitude) return;
      if (second.role != Role::angle && !second.turn) {
        refuse("has magnitudes, and beside them " + quoted_text(second.text),
               "say --as polar if that is their angle, or pick other columns with --columns");
      }
    }
    choice.stated.form = Form::polar;
    choice.stated.is_in_decibels = name(columns[0]).is_in_decibels;
  }

  [[nodiscard]] bool has_parts(const Columns& columns) const {
    return count(columns, Role::real) == 1 && count(columns, Role::imaginary) == 1;
  }
  // Such as dx, dy, dz, or m1, m2, m3.
  [[nodiscard]] bool has_axes(const Columns& columns) const {
    const std::string& first = name(columns[0]).symbol;
    const bool is_counted =
        first.ends_with('1') && columns.size() == 3 && name(columns[0]).role != Role::angle;
    const char* ending = is_counted ? "123" : "xyz";
    return std::ranges::all_of(columns, [&](std::size_t c) {
      return name(c).symbol == first.substr(0, first.size() - 1) + *ending++;
    });
  }

  [[nodiscard]] ColumnChoice of_columns(Columns chosen) const {
    ColumnChoice choice{std::move(chosen)};
    Columns& columns = choice.columns;
    const auto beside = [&](Role role) -> std::optional<std::size_t> {
      for (std::size_t c = 0; c < layout_.names.size(); ++c) {
        const bool fits = name(c).role == role && (layout_.is_numeric[c] || role == Role::ring);
        if (fits && std::ranges::find(columns, c) == columns.end()) return c;
      }
      return std::nullopt;
    };
    choice.ring = beside(Role::ring);
    choice.site = beside(Role::site);
    choice.label = beside(Role::label);
    if (has_parts(columns) && name(columns.front()).role == Role::imaginary) {
      std::swap(columns.front(), columns.back());
    }
    choice.stated.turn = unit_of(columns);
    return choice;
  }

  [[nodiscard]] const Name& name(std::size_t c) const {
    return layout_.names.empty() ? no_name_ : layout_.names[c];
  }
  [[nodiscard]] bool is_numbered(std::size_t c) const {  // such as "site12"
    return name(c).text.find_first_of("0123456789") != std::string::npos;
  }
  template <typename Test>
  [[nodiscard]] Columns where(Test test) const {
    Columns columns;
    for (std::size_t c = 0; c < layout_.width; ++c) {
      if (test(c)) columns.push_back(c);
    }
    return columns;
  }
  [[nodiscard]] std::size_t count(const Columns& columns, Role role) const {
    return std::ranges::count_if(columns, [&](std::size_t c) { return name(c).role == role; });
  }

  [[noreturn]] void refuse(const std::string& doubt, const std::string& advice) const {
    std::string names;
    for (std::size_t c = 0; c < std::min(layout_.names.size(), kWideTable); ++c) {
      names += (c == 0 ? " Its columns are " : ", ") + quoted_text(name(c).text);
    }
    if (!names.empty()) names += layout_.width > kWideTable ? " and more." : ".";
    throw InputError(fmt::format("{} {}; {}.{}", source_, doubt, advice, names));
  }

  // Those whose name, up to one of the characters `ends`, is `word`.
  [[nodiscard]] Columns called(const std::string& word, const char* ends) const {
    return where([&](std::size_t c) {
      const std::string stem = name(c).text.substr(0, name(c).text.find_first_of(ends));
      return plain_name(stem.substr(0, stem.find_last_not_of(' ') + 1)) == plain_name(word);
    });
  }

  [[nodiscard]] Columns by_flag() const {
    Columns columns;
    for (const std::string& word : reading_.columns) {
      std::size_t number = 0;
      const char* end = word.data() + word.size();
      if (std::from_chars(word.data(), end, number).ptr != end) {
        Columns found = called(word, "");
        if (found.empty()) found = called(word, "([/");  // without its unit
        if (found.size() != 1) {
          refuse((found.empty() ? "has no column named " : "has several columns named ") +
                     quoted_text(word),
                 "--columns takes names, or numbers from 1");
        }
        number = found.front() + 1;
      }
      if (number < 1 || number > layout_.width) {
        refuse("has no column " + word,
               fmt::format("--columns counts from 1 to {}", layout_.width));
      }
      if (std::ranges::count(columns, number - 1) > 0) {
        throw InputError("--columns names the same column of " + source_ + " twice");
      }
      columns.push_back(number - 1);
    }
    return columns;
  }

  [[nodiscard]] Columns by_names() const {
    const auto named = [&](Role role, bool is_wanted) {
      return where([&](std::size_t c) { return is_wanted && name(c).role == role; });
    };
    Columns angles = named(Role::angle, form_ != Form::pair && form_ != Form::vector);
    const Columns re = named(Role::real, form_ != Form::angle);
    const Columns im = named(Role::imaginary, form_ != Form::angle);
    if (!re.empty() && !im.empty()) {
      if (angles.size() + re.size() + im.size() == 2) return {re.front(), im.front()};
      refuse("has more than one set of columns that may hold the ring",
             "pick the angle, or Re and Im, with --columns");
    }
    if (angles.size() == 1 && !layout_.is_numeric[angles[0]]) {
      refuse(
          "has no column of angles, as " + quoted_text(name(angles[0]).text) + " holds no numbers",
          "pick columns with --columns");
    }
    if (!angles.empty()) return angles;
    // Under a header, a column with no name is an index.
    Columns columns = where([&](std::size_t c) {
      return name(c).holds_a_ring() ||
             (layout_.is_numeric[c] && (layout_.names.empty() || !name(c).text.empty()));
    });
    // Flags that say what the numbers are make what is left beside an index plain enough.
    if (form_ != Form::unknown || columns.size() >= kWideTable || reading_.has_layout()) {
      std::erase_if(columns, [&](std::size_t c) {
        return name(c).role != Role::unknown && !name(c).holds_a_ring() && !is_numbered(c);
      });
    }
    // A title over a single column may hold any word, so only a bare name counts there.
    const auto is_no_angle = [&](const Name& only) {
      return re.size() + im.size() == 1 ||
             (only.role == Role::site &&
              (layout_.width > 1 || only.text.find(' ') == std::string::npos));
    };
    if (columns.empty() || (columns.size() == 1 && is_no_angle(name(columns.front())))) {
      refuse("has no column of angles, and no pair of Re and Im", "pick columns with --columns");
    }
    return columns;
  }

  [[nodiscard]] std::optional<double> unit_of(const Columns& columns) const {
    std::optional<double> turn;
    for (const std::size_t c : columns) {
      // Above a single column any title may stand, such as "Cooled to 4 degrees".
      if (!name(c).turn || (layout_.width == 1 && name(c).role != Role::angle)) continue;
      if (turn && turn != name(c).turn && !reading_.meaning.turn) {
        refuse("has columns of angles in different units", "pick one with --columns");
      }
      turn = name(c).turn;
    }
    return turn;
  }

  // The first rule that fits says what the rows are, and what the numbers are.
  [[nodiscard]] std::pair<Rows, Form> arrangement(const Columns& columns, bool has_sites) const {
    const std::size_t size = columns.size();
    const std::size_t angles = count(columns, Role::angle);
    const bool has_parts = count(columns, Role::real) > 0 && count(columns, Role::imaginary) > 0;
    const bool is_wide = size >= kWideTable;
    const bool is_unnamed = layout_.names.empty();
    const bool are_numbered = std::ranges::all_of(columns, [&](auto c) { return is_numbered(c); });

    if (reading_.ring_per != Reading::RingPer::unknown && form_ != Form::pair && !has_parts) {
      const bool per_row = reading_.ring_per == Reading::RingPer::row;
      return {per_row ? Rows::rings : Rows::sites_of_each_column, Form::angle};
    }
    if (is_wide && form_ != Form::pair && are_numbered && count(columns, Role::ring) == size) {
      refuse("has columns that are numbered like rings",
             "say --ring-per column, or --ring-per row if each row is a ring");
    }
    if (size == 1) {
      if (form_ == Form::pair) refuse("gives one column, and --as pair needs two", "use --columns");
      return {Rows::sites, Form::angle};
    }
    const FieldKind kind = reading_.meaning.kind.value_or(FieldKind::ring);
    if (!is_wide && (form_ == Form::vector || facts_of(kind).axes > 1)) {
      return {Rows::sites, Form::vector};
    }
    const bool may_be_pair = form_ == Form::unknown && angles == 0;
    if (size == 2 &&
        (form_ == Form::pair || (may_be_pair && (has_parts || !reading_.columns.empty())))) {
      return {Rows::sites, Form::pair};
    }
    if (is_wide && !has_sites &&
        (form_ != Form::unknown || angles == size || is_unnamed || are_numbered)) {
      return {Rows::rings, angles == size ? Form::angle : Form::unknown};
    }
    if (layout_.has_one_row && size > 2 && is_unnamed) return {Rows::rings, Form::unknown};
    if (layout_.may_be_one_column) {
      refuse("has rows such as " + quoted_text(layout_.first_row),
             "say --as angle if that is a decimal comma, --as pair if they are (Re, Im), or pick a "
             "column with --columns");
    }
    refuse(fmt::format("has {} columns that may hold the ring", size),
           fmt::format(
               "pick the angle, or Re and Im, with --columns{}; for many rings of angles, "
               "say --ring-per column or --ring-per row",
               size > 2 ? "; for vectors on a plane, give the columns of x, y and the vector, as "
                          "in --columns 1,2,3,4,5, or the vector's alone and --shape Y,X,3"
               : angles == 0
                   ? ", or say --as pair for (Re, Im) or --as polar for a magnitude and an angle"
                   : ", or say --as polar for a magnitude and an angle"));
  }

  const TableLayout& layout_;
  const Reading& reading_;
  const std::string& source_;
  Form form_;
  Name no_name_{""};
};

}  // namespace

std::optional<ColumnChoice> choose_grid_columns(const TableLayout& layout, const Reading& reading,
                                                const std::string& source) {
  return Chooser(layout, reading, source).choose_grid();
}

ColumnChoice choose_columns(const TableLayout& layout, const Reading& reading,
                            const std::string& source) {
  return Chooser(layout, reading, source).choose();
}

}  // namespace winding
