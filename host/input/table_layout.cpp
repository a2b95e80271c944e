#include "host/input/table_layout.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "host/core/errors.hpp"
#include "host/input/names.hpp"

namespace winding {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t kLongestLine = 1 << 26;  // bytes

bool is_number(std::string_view cell) { return !cell.empty() && number_in(cell); }

// With no empty cells at the end, which a spreadsheet adds freely.
Cells cells_of(std::string_view line, char delimiter) {
  Cells cells;
  split_cells(line, delimiter, cells);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

struct RowShape {
  char delimiter = ' ';
  std::size_t width = 0;  // 0 for a line with no number
  bool operator==(const RowShape&) const = default;
  bool operator<(const RowShape& other) const {
    return std::tie(delimiter, width) < std::tie(other.delimiter, other.width);
  }
};

// The delimiter that gives the most numbers and the fewest other cells.
RowShape shape_of(std::string_view line) {
  RowShape best;
  std::ptrdiff_t best_score = PTRDIFF_MIN;
  for (const char delimiter : {';', '\t', ',', '|', ' '}) {
    if (delimiter != ' ' && line.find(delimiter) == std::string_view::npos) continue;
    const Cells cells = cells_of(line, delimiter);
    const auto numbers = std::count_if(cells.begin(), cells.end(), is_number);
    const auto empty = delimiter == '\t' ? 0 : std::count(cells.begin(), cells.end(), "");
    // Commas beside a semicolon or a tab are decimal commas, or within text.
    const auto bonus = delimiter == ';' || delimiter == '\t' ? 1 : 0;
    const auto score = 2 * numbers + empty - std::ssize(cells) + bonus;
    if (numbers == 0 || score <= best_score) continue;
    best = {delimiter, cells.size()};
    best_score = score;
  }
  return best;
}

// The lines from the top, comments included, until enough of them hold numbers.
struct Sample {
  std::vector<Lines> lines;
  std::vector<RowShape> shapes;
};

Sample sample_of(const TableText& text) {
  constexpr int kEnoughRows = 200;
  constexpr std::size_t kEnoughBytes = 1 << 18;
  constexpr std::size_t kMostLines = 20'000;
  Sample sample;
  int rows = 0;
  std::size_t bytes = 0;
  for (Lines lines(text.all(), text.line_end());
       rows < kEnoughRows && (bytes < kEnoughBytes || rows < 3) &&
       sample.lines.size() < kMostLines && lines.next();) {
    if (lines.text().size() > kLongestLine) {
      throw InputError(text.place_of(lines.text()) +
                       " is past the limit of 67 MB for a line; save the numbers as .npy");
    }
    sample.lines.push_back(lines);
    sample.shapes.push_back(lines.is_comment() ? RowShape{} : shape_of(lines.text()));
    if (sample.shapes.back().width == 0) continue;
    ++rows;
    bytes += lines.text().size();
  }
  if (rows == 0) {
    throw InputError(text.source() +
                     (sample.lines.empty() ? " is empty" : " holds no rows of real numbers"));
  }
  return sample;
}

// Later lines count for more, since titles come first.
RowShape commonest(const std::vector<RowShape>& shapes) {
  std::map<RowShape, std::size_t> votes;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (shapes[i].width > 0) votes[shapes[i]] += i + 1;
  }
  return std::max_element(votes.begin(), votes.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

std::vector<bool> numeric_columns(const Sample& sample, RowShape shape) {
  std::vector<std::int64_t> votes(shape.width);
  for (std::size_t i = 0; i < sample.lines.size(); ++i) {
    if (sample.shapes[i] != shape) continue;
    const Cells cells = cells_of(sample.lines[i].text(), shape.delimiter);
    for (std::size_t c = 0; c < shape.width; ++c) {
      if (!cells[c].empty()) votes[c] += static_cast<int>(i + 1) * (is_number(cells[c]) ? 3 : -1);
    }
  }
  std::vector<bool> is_numeric;
  for (const std::int64_t vote : votes) is_numeric.push_back(vote > 0);
  return is_numeric;
}

// pandas heads the columns of a bare array 0, 1, 2, …, after an empty cell above its index.
bool counts_columns(const Cells& cells) {
  constexpr std::size_t kTooManyForChance = 8;
  const std::size_t index = !cells.empty() && cells.front().empty() ? 1 : 0;
  for (std::size_t c = index; c < cells.size(); ++c) {
    if (cells[c] != std::to_string(c - index)) return false;
  }
  return cells.size() >= (index == 1 ? 2 : kTooManyForChance);
}

bool is_row(std::string_view line, const TableLayout& layout) {
  Cells cells;
  split_cells(line, layout.delimiter, cells);
  if (cells.size() < layout.width || counts_columns(cells)) return false;
  bool any = false;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const bool is_numeric = c < layout.width && layout.is_numeric[c];
    if (is_numeric ? !number_in(cells[c])
                   : c >= layout.width && layout.width == 1 && !number_in(cells[c])) {
      return false;
    }
    any |= is_numeric && !cells[c].empty();
  }
  return any;
}

// A row with a slip in it must not pass for a title, and be left out.
bool is_damaged_row(std::string_view line, const TableLayout& layout) {
  const Cells cells = cells_of(line, layout.delimiter);
  const auto like_a_number = [](std::string_view cell) {
    const std::size_t digit = cell.find_first_not_of("+-.");
    return digit < cell.size() && std::isdigit(static_cast<unsigned char>(cell[digit])) != 0;
  };
  const auto count =
      static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), like_a_number));
  const bool is_date = cells.size() == 1 && std::count(line.begin(), line.end(), '-') == 2;
  return count > 0 && !is_date && !counts_columns(cells) &&
         (count == cells.size() || (cells.size() == layout.width && 2 * count >= cells.size()));
}

// A header may be a comment with a delimiter of its own. Empty if the line names no such columns.
std::vector<std::string> names_in(std::string_view line, const TableLayout& layout) {
  if (layout.width == 1) {
    const Cells cells = cells_of(line, layout.delimiter == ' ' ? '\n' : layout.delimiter);
    return !cells.empty() ? std::vector{std::string(cells.front())} : std::vector<std::string>{};
  }
  for (const char delimiter : {layout.delimiter, ',', '\t', ';', ' '}) {
    std::vector<std::string> names;
    for (const std::string_view cell : cells_of(line, delimiter)) {
      const bool is_unit = cell.starts_with('(') || cell.starts_with('[');
      if (delimiter == ' ' && is_unit && !names.empty() && !names.back().ends_with(')') &&
          !names.back().ends_with(']')) {
        names.back().append(" ").append(cell);
      } else {
        names.emplace_back(cell);
      }
    }
    if (names.size() == layout.width) return names;
  }
  return {};
}

template <typename Test>
bool any_name(const std::vector<std::string>& names, Test test) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& name) { return test(meaning_of_name(name)); });
}

// The nearest line above that fits. A comment must also name something known.
std::vector<std::string> header_above(const Sample& sample, std::size_t row,
                                      const TableLayout& layout) {
  std::vector<std::string> units;  // a row of them, under the names
  while (row-- > 0) {
    std::vector<std::string> names = names_in(sample.lines[row].text(), layout);
    const bool is_known = any_name(names, [](const NameMeaning& name) {
      return name.role == Role::angle || name.role == Role::real || name.role == Role::imaginary;
    });
    const bool is_rule =
        sample.lines[row].text().find_first_not_of("-=_ \t\r,;|") == std::string::npos;
    if (names.empty() || is_rule || (sample.lines[row].is_comment() && !is_known)) continue;
    const bool has_unit =
        any_name(names, [](const NameMeaning& name) { return name.is_unit_alone; });
    if (units.empty() && has_unit) {
      units = std::move(names);
      continue;
    }
    if (!units.empty() && !is_known) break;
    for (std::size_t c = 0; c < units.size(); ++c) {
      if (!units[c].empty()) names[c] += " (" + units[c] + ")";
    }
    return names;
  }
  return units;
}

bool has_decimal_commas_alone(const Sample& sample, RowShape shape) {
  for (std::size_t i = 0; i < sample.lines.size(); ++i) {
    if (sample.shapes[i] != shape) continue;
    const Cells whole = cells_of(sample.lines[i].text(), ' ');
    if (whole.size() != 1 || !number_in(whole.front()) ||
        whole.front().find('.') != std::string_view::npos) {
      return false;
    }
  }
  return true;
}

TableLayout layout_of(const Sample& sample, RowShape shape, std::vector<bool> is_numeric) {
  TableLayout layout{{}, shape.delimiter, shape.width, std::move(is_numeric)};
  const auto is_content = [&](std::size_t i) { return !sample.lines[i].is_comment(); };
  std::size_t row = 0;
  while (row < sample.lines.size() &&
         !(is_content(row) && is_row(sample.lines[row].text(), layout))) {
    ++row;
  }
  if (row == sample.lines.size()) {  // no row is sound, and reading the last will show why
    do --row;
    while (!is_content(row));
  }
  for (std::size_t above = row; above-- > 0;) {
    if (!is_content(above)) continue;
    if (!is_damaged_row(sample.lines[above].text(), layout)) break;
    row = above;
  }
  layout.first_row = sample.lines[row].text();
  layout.has_one_row = row + 1 == sample.lines.size();
  layout.names = header_above(sample, row, layout);
  return layout;
}

}  // namespace

TableLayout find_layout(const TableText& text, bool one_column) {
  const Sample sample = sample_of(text);
  const RowShape shape = commonest(sample.shapes);
  TableLayout layout = layout_of(sample, shape, numeric_columns(sample, shape));
  if (shape == RowShape{',', 2} && layout.names.empty() &&
      has_decimal_commas_alone(sample, shape)) {
    TableLayout single = layout_of(sample, {' ', 1}, {true});
    const bool is_named =
        any_name(single.names, [](const NameMeaning& name) { return name.role == Role::angle; });
    if (one_column || is_named) return single;
    layout.may_be_one_column = true;
  }
  return layout;
}

}  // namespace winding
