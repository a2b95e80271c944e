// Reads the chosen columns of a text table, and gives them their shape.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/core/errors.hpp"
#include "host/input/table_columns.hpp"
#include "host/io/npy_values.hpp"

namespace winding {
namespace {

// Where a long table's rings begin: at a new name in its ring column, or failing that where its
// site column starts again.
class RingStarts {
 public:
  explicit RingStarts(const ColumnChoice& choice)
      : by_name_(choice.ring.has_value()),
        column_((choice.rows != ColumnChoice::Rows::sites ? std::nullopt
                 : by_name_                               ? choice.ring
                                                          : choice.site)
                    .value_or(kNoColumn)) {}

  void add(const std::vector<std::string_view>& cells, std::int64_t line) {
    if (column_ == kNoColumn) return;
    const std::string_view cell = cells[column_];
    if (rows_ == 0 || (by_name_ ? cell != last_ : cell == last_)) {
      if (rows_ > 0) end_ring(line);
      // Rings that take turns, row by row, come back to the first name.
      if (by_name_ && rows_ > 0 && cell == first_ && uneven_line_ == 0) uneven_line_ = line;
      returns_ |= by_name_ && rows_ > 0 && cell == first_;
      last_ = cell;
      begin_ = rows_;
    }
    if (rows_++ == 0) first_ = cell;
  }

  // How many rings the rows make.
  std::int64_t finish(const TableLayout& layout, const std::string& source, std::int64_t line) {
    if (column_ == kNoColumn) return 1;
    const std::int64_t last_sites = rows_ - begin_;
    end_ring(line);
    const bool counts_rows = rings_ == rows_ && !returns_;
    const bool closes_one_ring = !by_name_ && rings_ == 2 && last_sites == 1;
    if (counts_rows || closes_one_ring) return 1;
    if (uneven_line_ == 0) return rings_;
    throw InputError(fmt::format(
        "{}, line {}: {} cuts the table into rings, which must have their rows together and be of "
        "one length. Give each ring a file of its own in one folder, or read all rows as one ring "
        "with --shape -1{}",
        source, uneven_line_, column_text(layout, column_), ", or -1,2 for pairs"));
  }

 private:
  static constexpr std::size_t kNoColumn = SIZE_MAX;

  void end_ring(std::int64_t line) {
    if (rings_++ == 0) sites_ = rows_;
    if (rows_ - begin_ != sites_ && uneven_line_ == 0) uneven_line_ = line;
  }

  bool by_name_;
  std::size_t column_;
  std::string_view first_;
  std::string_view last_;
  std::int64_t rows_ = 0;
  std::int64_t begin_ = 0;  // of the ring under way
  std::int64_t rings_ = 0;
  std::int64_t sites_ = 0;
  std::int64_t uneven_line_ = 0;
  bool returns_ = false;
};

class RowReader {
 public:
  RowReader(const TableLayout& layout, const std::string& source)
      : layout_(layout), source_(source) {}

  const std::vector<std::string_view>& split(const Lines& line) {
    line_ = line.number();
    split_cells(line.text(), layout_.delimiter, cells_);
    while (cells_.size() > layout_.width && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() == layout_.width) return cells_;
    throw InputError(fmt::format("{}, line {}: {} has {} column{}, and the other rows have {}",
                                 source_, line_, quoted_text(line.text()), cells_.size(),
                                 cells_.size() == 1 ? "" : "s", layout_.width));
  }

  double number(std::size_t column) {
    const std::optional<CellNumber> found = number_in(cells_[column]);
    if (!found) refuse(column, "is not a number");
    marks_[static_cast<std::size_t>(found->mark)] = line_;
    if (marks_[1] != 0 && marks_[2] != 0) {
      refuse(column,
             fmt::format("and line {} differ in their decimal mark, so one of them may mark "
                         "thousands; use a point or a comma throughout",
                         std::min(marks_[1], marks_[2])));
    }
    return found->value;
  }

 private:
  [[noreturn]] void refuse(std::size_t column, const std::string& fault) const {
    throw InputError(fmt::format("{}, line {}, {}: {} {}", source_, line_,
                                 column_text(layout_, column), quoted_text(cells_[column]), fault));
  }

  const TableLayout& layout_;
  const std::string& source_;
  std::vector<std::string_view> cells_;
  std::int64_t line_ = 0;
  std::array<std::int64_t, 3> marks_{};  // by DecimalMark, the last line that had it
};

std::vector<double> transposed(const std::vector<double>& numbers, std::size_t columns) {
  std::vector<double> turned(numbers.size());
  const std::size_t rows = numbers.size() / columns;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    turned[i % columns * rows + i / columns] = numbers[i];
  }
  return turned;
}

}  // namespace

NumberArray table_numbers(const fs::path& file, const Reading& reading) {
  const std::string source = file.string();
  const std::string text = read_table_text(file);
  const TableLayout layout =
      find_layout(text, source, reading.meaning.form == Form::angle && reading.columns.empty());
  const ColumnChoice choice = choose_columns(layout, reading, source);
  const auto width = std::ssize(choice.columns);

  // Room for the most that the text can hold, of which only the part in use is ever touched.
  const auto lines_at_most = std::count(text.begin(), text.end(), '\n') + 1;
  const auto most = std::min(lines_at_most * width, std::ssize(text));
  require_room(static_cast<double>(most) * sizeof(double), source);
  std::vector<double> numbers;
  numbers.reserve(static_cast<std::size_t>(most));
  std::vector<double> labels;
  RowReader reader(layout, source);
  RingStarts starts(choice);
  Lines line = layout.first_row;
  do {
    if (line.is_comment()) continue;
    starts.add(reader.split(line), line.number());
    for (const std::size_t column : choice.columns) numbers.push_back(reader.number(column));
    if (choice.label) labels.push_back(reader.number(*choice.label));
  } while (line.next());

  const std::int64_t rows = std::ssize(numbers) / width;
  Dimensions shape{rows, width};
  if (choice.rows == ColumnChoice::Rows::sites_of_each_column) {
    numbers = transposed(numbers, choice.columns.size());
    shape = {width, rows};
    labels.clear();
  } else if (choice.rows == ColumnChoice::Rows::sites && reading.shape.empty()) {
    const std::int64_t rings = starts.finish(layout, source, line.number());
    shape = {rings, rows / rings, width};
  }
  NumberArray array = array_in_memory(source, shape, std::move(numbers));
  array.stated = choice.stated;
  if (labels.empty() || !reading.shape.empty()) return array;
  array.labels = [labels = std::move(labels), rings = static_cast<std::size_t>(shape[0]), source] {
    const std::size_t each = labels.size() / rings;
    std::vector<double> of_rings;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (row % each == 0) of_rings.push_back(labels[row]);
      if (row % each != 0 && labels[row] != of_rings.back()) {
        throw InputError(fmt::format("{}: the charge changes within ring {}", source, row / each));
      }
    }
    return of_rings;
  };
  return array;
}

}  // namespace winding
