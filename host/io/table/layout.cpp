#include "host/io/table/layout.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>

#include "winding/errors.hpp"

namespace winding {
namespace {

using std::ranges::all_of;
using std::ranges::any_of;
using std::ranges::count_if;
using Names = std::vector<Name>;

struct Line {
  std::string_view text;  // without a comment's mark
  bool is_comment = false;
};
using Lines = std::span<const Line>;

constexpr std::size_t kNowhere = std::string_view::npos;

bool is_number(std::string_view cell) { return !cell.empty() && number_in(cell); }

// The first delimiter that sets a number apart, or 0. Tabs may be mixed with commas or spaces, and
// then leave a cell such as "1," or "1 2".
char delimiter_of(std::string_view line) {
  const auto is_undivided = [](std::string_view cell) {
    return cell.find_first_not_of("0123456789+-.eE, \"") == kNowhere &&
           cell.find_first_of(", ") != kNowhere && !is_number(cell);
  };
  for (const char delimiter : {';', '\t', '|', ',', ' '}) {
    if (delimiter != ' ' && line.find(delimiter) == kNowhere) continue;
    const Cells cells = cells_of(line, delimiter);
    if (any_of(cells, is_number) && !(delimiter == '\t' && any_of(cells, is_undivided))) {
      return delimiter;
    }
  }
  return 0;
}

// The top of the file, and in it the row that all others must be like. That is the last line with
// a number that splits as the one before does, since titles come first and a slip comes alone.
struct Top {
  std::vector<Line> lines;
  std::string_view pattern;
};

Top top_of(const TableText& text) {
  constexpr std::size_t kEnoughRows = 200;
  constexpr std::ptrdiff_t kEnoughBytes = 1 << 18;
  constexpr std::size_t kMostLines = 20'000;
  constexpr std::size_t kLongestLine = 1 << 26;  // bytes
  Top top;
  Cells rows;
  std::string_view rest = text.all();
  while (rows.size() < kEnoughRows && top.lines.size() < kMostLines &&
         (rows.size() < 3 || rest.data() - rows[0].data() < kEnoughBytes)) {
    const std::string_view line = take_line(rest);
    if (line.empty()) break;
    if (line.size() > kLongestLine) {
      text.refuse(line, "is past the limit of 67 MB for a line; save the numbers as .npy");
    }
    const std::size_t mark = is_comment(line) ? line.find_first_not_of("#%!/") : 0;
    top.lines.push_back({line.substr(std::min(mark, line.size())), is_comment(line)});
    if (!is_comment(line) && delimiter_of(line) != 0) rows.push_back(line);
  }
  if (top.lines.empty()) throw InputError(text.source() + " is empty");
  if (rows.empty()) {
    throw InputError(text.source() +
                     " holds no rows of real numbers; in a table, complex numbers take two "
                     "columns, re and im");
  }
  const auto twin = std::adjacent_find(rows.rbegin(), rows.rend(), [](auto one, auto other) {
    const char delimiter = delimiter_of(one);
    return delimiter == delimiter_of(other) &&
           cells_of(one, delimiter).size() == cells_of(other, delimiter).size();
  });
  top.pattern = twin != rows.rend() ? *twin : rows.back();
  return top;
}

// pandas heads the columns of a bare array 0, 1, 2, …, after an empty cell above its index.
bool counts_columns(const Cells& cells) {
  constexpr std::size_t kTooManyForChance = 8;
  const std::size_t index = cells.front().empty() ? 1 : 0;
  for (std::size_t c = index; c < cells.size(); ++c) {
    if (cells[c] != std::to_string(c - index)) return false;
  }
  return cells.size() >= (index == 1 ? 2 : kTooManyForChance);
}

// A sound row has a number, or a missing value, wherever the pattern has a number.
bool is_sound_row(const Line& line, const TableLayout& layout) {
  const Cells cells = cells_of(line.text, layout.delimiter);
  if (line.is_comment || cells.size() < layout.width || counts_columns(cells)) return false;
  bool has_number = false;
  for (std::size_t c = 0; c < layout.width; ++c) {
    if (layout.is_numeric[c] && !number_in(cells[c])) return false;
    has_number |= layout.is_numeric[c] && !cells[c].empty();
  }
  return has_number;
}

// A row with a slip in it must not pass for a title, and be left out.
bool is_damaged_row(const Line& line, const TableLayout& layout) {
  const auto is_like_number = [](std::string_view cell) {
    const std::size_t digit = cell.find_first_not_of("+-.");
    const bool is_date = digit == 0 && std::ranges::count(cell, '-') == 2;
    return is_number(cell) || (digit != kNowhere && !is_date &&
                               std::isdigit(static_cast<unsigned char>(cell[digit])) != 0);
  };
  const Cells cells = filled_cells(line.text, layout.delimiter);
  if (cells.empty()) return layout.width == 1;  // "" is a missing value
  if (counts_columns(cells)) return false;
  const std::ptrdiff_t alike = count_if(cells, is_like_number);
  const bool starts_well = !layout.is_numeric[0] || cells[0].empty() || is_like_number(cells[0]);
  const bool is_as_wide =
      cells.size() == layout.width || (cells.size() + 1 == layout.width && starts_well);
  const auto numeric = std::min(count_if(layout.is_numeric, std::identity()), std::ssize(cells));
  return alike == std::ssize(cells) || (is_as_wide && 2 * alike >= numeric);
}

// Blanks may also stand within a name. Each of these says whether a word starts the next name.
using StartsName = bool (*)(std::string_view before, std::string_view word);
constexpr StartsName kWaysToSplit[] = {
    [](std::string_view before, std::string_view word) {  // "k phase (deg)"
      const char last = before[before.find_last_not_of(" \t")];
      return !(word.starts_with('(') || word.starts_with('[')) || last == ')' || last == ']';
    },
    [](std::string_view before, std::string_view) {  // "k   Berry phase"
      return before.ends_with("  ") || before.ends_with('\t');
    },
    [](std::string_view, std::string_view word) {  // "k Re h(k) Im h(k)"
      return Name(word).is_part();
    }};

// A name for each column, or none. The line may have a delimiter of its own, as comments often do.
Names names_in(std::string_view line, const TableLayout& layout) {
  if (line.find_first_not_of("-=_: \t\r,;|\"") == kNowhere) return {};  // a ruled line
  if (layout.width == 1) {
    return {Name(cells_of(line, layout.delimiter == ' ' ? '\n' : layout.delimiter)[0])};
  }
  for (const char delimiter : {layout.delimiter, ',', '\t', ';'}) {
    const Cells cells = filled_cells(line, delimiter);
    if (delimiter != ' ' && cells.size() == layout.width) return {cells.begin(), cells.end()};
  }
  for (const StartsName starts_name : kWaysToSplit) {
    std::vector<std::string> names;
    for (const std::string_view word : filled_cells(line, ' ')) {
      if (names.empty() || starts_name({line.data(), word.data()}, word)) {
        names.emplace_back(word);
      } else {
        names.back().append(" ").append(word);
      }
    }
    if (names.size() == layout.width) return {names.begin(), names.end()};
  }
  return {};
}

// An angle, Re or Im; or two axes of a vector or a position, such as mx and my.
bool names_a_field(const Names& names) {
  return any_of(names, &Name::holds_a_ring) || any_of(names, [&](const Name& name) {
           constexpr std::size_t kLongestSymbol = 5;
           if (!name.symbol.ends_with('y') || name.symbol.size() > kLongestSymbol) return false;
           const auto places = along_axes(names, name.symbol.substr(0, name.symbol.size() - 1));
           return std::ranges::count(places, SIZE_MAX) < 2;
         });
}

// The nearest line that has names, from the end of `lines`, which then keeps those above it. A
// comment must name a field's numbers.
Names take_names(Lines& lines, const TableLayout& layout, bool from_comments) {
  while (!lines.empty()) {
    const Line& line = lines.back();
    lines = lines.first(lines.size() - 1);
    if (line.is_comment && !from_comments) continue;
    Names names = names_in(line.text, layout);
    if (!names.empty() && (!line.is_comment || names_a_field(names))) return names;
  }
  return {};
}

// With the units from a row beneath it: "Hz, deg" under an angle, or "Hz, V, V" under Re and Im.
Names nearest_header(Lines lines, const TableLayout& layout, bool from_comments) {
  constexpr std::size_t kLongestSymbol = 4;
  const auto is_symbol = [](const Name& name) {
    return (name.text.size() <= kLongestSymbol || name.text.find_first_of("([") == 0) &&
           !name.holds_a_ring();
  };
  Names last = take_names(lines, layout, from_comments);
  Names above = take_names(lines, layout, from_comments);
  const bool are_units = any_of(last, &Name::is_unit_alone)
                             ? names_a_field(above)
                             : all_of(last, is_symbol) && count_if(above, &Name::is_part) >= 2;
  if (!are_units) return last;
  for (std::size_t c = 0; c < last.size(); ++c) {
    if (!last[c].text.empty()) above[c] = Name(above[c].text + " (" + last[c].text + ")");
  }
  return above;
}

// Each name is one known word, with perhaps a unit in brackets.
bool is_sure_header(const Names& names) {
  return names_a_field(names) && all_of(names, [](const Name& name) {
           const std::string word = name.text.substr(0, name.text.find_first_of("(["));
           return name.role != Role::unknown && cells_of(word, ' ').size() == 1;
         });
}

// A comment may be the header under a title. Under a sure header it is a remark.
Names header_in(Lines above, const TableLayout& layout) {
  Names plain = nearest_header(above, layout, false);
  Names any = nearest_header(above, layout, true);
  return is_sure_header(plain) && !is_sure_header(any) ? plain : any;
}

// Of the line under a sure header. In a lone column, any word would pass for another header.
bool may_be_row(const Line& line, const TableLayout& layout) {
  const Names names = names_in(line.text, layout);
  return delimiter_of(line.text) != 0 ||
         (names.size() == 1 && !names_a_field(names) && names[0].text.find_first_of("([") != 0);
}

// Returns the number of lines above the rows, and sets the names.
std::size_t find_rows(Lines lines, TableLayout& layout, std::size_t from = 0) {
  std::size_t first = from;
  while (first + 1 < lines.size() && !is_sound_row(lines[first], layout)) ++first;
  for (std::size_t i = first; i-- > from;) {
    const Line& line = lines[i];
    if (line.is_comment && names_a_field(names_in(line.text, layout))) break;
    if (line.is_comment) continue;
    const bool is_under_header = i > 0 && is_sure_header(names_in(lines[i - 1].text, layout));
    if (!is_damaged_row(line, layout) && !(is_under_header && may_be_row(line, layout))) break;
    first = i;
  }
  layout.names = header_in(lines.first(first), layout);
  if (from > 0 || names_a_field(layout.names)) return first;
  // A title or two may be all numbers, such as a year. A header right below shows that.
  for (std::size_t i = first + 1, titles = 1; titles <= 2 && i + 1 < lines.size(); ++i) {
    const Line& line = lines[i];
    if (delimiter_of(line.text) == 0) {
      const Names names = names_in(line.text, layout);
      if (line.is_comment ? is_sure_header(names) : names_a_field(names)) {
        return find_rows(lines, layout, i + 1);
      }
    }
    if (!line.is_comment) ++titles;
  }
  return first;
}

TableLayout layout_of(const Top& top, char delimiter) {
  const Cells pattern = cells_of(top.pattern, delimiter);
  TableLayout layout{.delimiter = delimiter, .padded_width = pattern.size()};
  // Empty cells at the pattern's end are columns only if another line fills them.
  for (const Line& line : top.lines) {
    if (line.is_comment || cells_of(line.text, delimiter).size() != pattern.size()) continue;
    layout.width = std::max(layout.width, filled_cells(line.text, delimiter).size());
    if (layout.width == pattern.size()) break;
  }
  for (std::size_t c = 0; c < layout.width; ++c) layout.is_numeric.push_back(is_number(pattern[c]));
  const std::size_t above = find_rows(top.lines, layout);
  Lines rows = Lines(top.lines).subspan(above);
  for (const Line& line : Lines(top.lines).first(above)) {
    const Cells cells = cells_of(line.text, delimiter);
    if (!line.is_comment && !cells[0].empty() && counts_columns(cells))
      layout.column_count = line.text;
  }
  const Cells first = cells_of(rows.front().text, delimiter);
  if (layout.width > 1 && rows.size() > 1 && first.size() == 1 &&
      first[0].find_first_not_of("0123456789") == kNowhere) {
    layout.row_count = first[0];
    for (rows = rows.subspan(1); rows.size() > 1 && rows.front().is_comment;)
      rows = rows.subspan(1);
  }
  layout.first_row = rows.front().text;
  layout.has_one_row = rows.size() == 1;
  // The pattern may have a slip or a gap where other rows have numbers, or a note such as "None".
  std::vector<bool> has_number(layout.width);
  for (std::size_t i = 0; i < rows.size() && !all_of(has_number, std::identity()); ++i) {
    const Cells cells = rows[i].is_comment ? Cells() : cells_of(rows[i].text, delimiter);
    for (std::size_t c = 0; c < std::min(cells.size(), layout.width); ++c) {
      const std::optional<double> number = number_in(cells[c]);
      if (number && std::isfinite(*number)) has_number[c] = true;
      layout.is_numeric[c] = has_number[c] || (layout.is_numeric[c] && number);
    }
  }
  return layout;
}

// Then the rows have different numbers of tabs, and the same number of words.
bool is_aligned_by_tabs(const Top& top) {
  bool differs = false;
  for (const Line& line : top.lines) {
    if (line.is_comment || delimiter_of(line.text) != '\t') continue;
    if (cells_of(line.text, ' ').size() != cells_of(top.pattern, ' ').size()) return false;
    differs |= cells_of(line.text, '\t').size() != cells_of(top.pattern, '\t').size();
  }
  return differs;
}

}  // namespace

TableLayout find_layout(const TableText& text, bool one_column) {
  const Top top = top_of(text);
  const char delimiter = delimiter_of(top.pattern);
  TableLayout layout =
      layout_of(top, delimiter == '\t' && is_aligned_by_tabs(top) ? ' ' : delimiter);
  if (layout.delimiter != ',' || layout.width == 1) return layout;

  // In rows such as "0,5" or "1 0,5" the commas may be decimal. The line above the rows decides.
  const auto may_be_decimal = [](std::string_view word) {
    return word.find(',') == kNowhere || (word.find('.') == kNowhere && is_number(word));
  };
  Names above;
  for (const Line& line : top.lines) {
    if (line.text.data() >= layout.first_row.data()) {
      if (!line.is_comment && !all_of(cells_of(line.text, ' '), may_be_decimal)) return layout;
    } else if (const Names names = names_in(line.text, layout);
               !line.is_comment || names_a_field(names)) {
      above = line.text.find(',') != kNowhere ? names : Names();
    }
  }
  const bool is_name_and_unit =  // "Phase, deg"
      above.size() == 2 && above[0].role == Role::angle && above[1].is_unit_alone;
  if (!above.empty() && !is_name_and_unit) return layout;
  TableLayout by_blanks = layout_of(top, ' ');
  const bool is_angle = !by_blanks.names.empty() && by_blanks.names[0].role == Role::angle;
  if (by_blanks.width > 1 || is_angle || one_column) return by_blanks;
  layout.may_be_one_column = true;
  return layout;
}

}  // namespace winding
