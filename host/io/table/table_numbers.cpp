// Parses the chosen columns of a text table, in pieces that threads share out, and shapes them.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "host/io/formats.hpp"
#include "host/io/grid.hpp"
#include "host/io/rearrange.hpp"
#include "host/io/table/columns.hpp"
#include "host/system/text.hpp"
#include "host/system/threads.hpp"
#include "kernels/fields/kinds.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

// A row where a ring may begin, with its cell in the column of rings or of sites.
struct RingStart {
  std::int64_t row = 0;
  std::string_view cell;
};

// Of a piece of the text, or of all of it.
struct Rows {
  std::int64_t count = 0;
  std::vector<std::vector<double>> numbers;  // (count, chosen columns), in pieces
  std::vector<double> beside;                // (count, the label or the positions)
  // The first row; then each where the ring's name changes, or the first site comes again.
  std::vector<RingStart> starts;
  std::string_view with_point;  // the first cell with each decimal mark
  std::string_view with_comma;
};

class Table {
 public:
  Table(const TableText& text, const TableLayout& layout, ColumnChoice choice,
        const Reading& reading)
      : text_(text),
        layout_(layout),
        choice_(std::move(choice)),
        reading_(reading),
        slots_(layout_.width, kNone) {
    const std::size_t width = choice_.columns.size();
    for (std::size_t i = 0; i < width; ++i) slots_[choice_.columns[i]] = i;
    if (choice_.label) slots_[*choice_.label] = width + beside_++;
    for (const std::size_t c : choice_.positions) {
      if (c != kNone) slots_[c] = width + beside_++;
    }
    if (choice_.rows != ColumnChoice::Rows::sites) return;
    divider_ = choice_.ring.value_or(choice_.site.value_or(kNone));
    const Cells first = cells_of(layout_.first_row, layout_.delimiter);
    if (divider_ < first.size()) first_site_ = first[divider_];
  }

  // Nothing where the positions are no grid, and the rows may be read in their own order.
  [[nodiscard]] std::optional<NumberArray> on_grid() const {
    Rows rows = parse_all();
    NumberArray array = array_of(rows);
    Positions positions;
    for (std::size_t i = 0, slot = 0; i < positions.size(); ++i) {
      if (choice_.positions[i] == kNone) continue;
      for (std::size_t at = slot++; at < rows.beside.size(); at += beside_) {
        positions.at(i).push_back(rows.beside[at]);
      }
    }
    rows = {};
    const std::optional<FieldKind> kind = reading_.meaning.kind;
    if (put_on_grid(array, positions) &&
        !(array.is_open_by_default && kind && facts_of(*kind).site == Site::link_angles)) {
      array.series.times = times_of(std::move(positions[3]), array.shape[0]);
      const std::size_t x = choice_.positions[0];
      if (x < layout_.names.size() && layout_.names[x].symbol == "i")
        array.remark += ", with i as x";
      return array;
    }
    if (!reading_.shape.empty() || (!kind && choice_.stated.form != Form::vector)) return {};
    for (const std::vector<double>& along : positions) {
      const auto lost = std::ranges::find_if(along, [](double at) { return !std::isfinite(at); });
      if (lost == along.end()) continue;
      throw InputError(fmt::format("{} lacks a position in row {} of its numbers", text_.source(),
                                   lost - along.begin() + 1));
    }
    throw InputError(text_.source() +
                     " has positions that are no square grid, with each site once in a frame; "
                     "resample it, or if its rows run along x and then y say --shape Y,X,-1");
  }

  [[nodiscard]] NumberArray in_order() const {
    Rows rows = parse_all();
    NumberArray array = array_of(rows);
    Dimensions& shape = array.shape;
    if (choice_.rows == ColumnChoice::Rows::sites_of_each_column) {
      reorder(array, "xn", "nx");
    } else if (choice_.rows == ColumnChoice::Rows::sites && !reading_.has_layout()) {
      if (array.stated.form == Form::vector) {
        throw InputError(text_.source() +
                         " lists the sites of a plane with no columns x and y; give the plane with "
                         "--shape Y,X,C for C components, or pick a ring with --columns");
      }
      const std::int64_t rings = count_rings(rows);
      shape = {rings, rows.count / rings, shape[1]};
    }
    if (rows.beside.empty() || reading_.has_layout()) return array;
    array.labels = [of_rows = std::move(rows.beside), each = rows.count / shape[0],
                    source = text_.source()] {
      std::vector<double> labels;
      for (std::int64_t row = 0; row < std::ssize(of_rows); ++row) {
        if (row % each == 0) labels.push_back(of_rows[row]);
        if (row % each == 0 || of_rows[row] == labels.back()) continue;
        throw InputError(fmt::format("{}: the charge changes within ring {}", source, row / each));
      }
      return labels;
    };
    return array;
  }

 private:
  static constexpr std::size_t kNone = SIZE_MAX;

  // Of each frame, if the column that tells them apart may be in seconds.
  [[nodiscard]] std::vector<double> times_of(std::vector<double> all, std::int64_t frames) const {
    constexpr std::array kNames{"t", "time", "t(s)", "time(s)", "t[s]", "time[s]"};
    if (all.empty() ||
        std::ranges::count(kNames, squeezed(layout_.names[choice_.positions[3]].text)) == 0) {
      return {};
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return std::ssize(all) == frames ? all : std::vector<double>();
  }

  // (rows, chosen columns), with the numbers moved out of `rows`.
  [[nodiscard]] NumberArray array_of(Rows& rows) const {
    check_first_line(rows);
    NumberArray array = array_in_memory(text_.source(), {rows.count, std::ssize(choice_.columns)},
                                        std::move(rows.numbers));
    array.stated = choice_.stated;
    if (!layout_.column_count.empty()) array.remark = ", under a header 0, 1, 2, …";
    if (choice_.are_polar_angles) {
      make_polar_vectors(array, reading_.meaning.turn ? reading_.meaning.turn : array.stated.turn,
                         !reading_.columns.empty());
    }
    return array;
  }

  // A line of numbers is left out only where it cannot be data.
  void check_first_line(const Rows& rows) const {
    if (!layout_.row_count.empty() && number_in(layout_.row_count) != rows.count) {
      text_.refuse(layout_.row_count,
                   fmt::format("is neither a row of {} columns, nor the count of "
                               "the {} rows below it",
                               layout_.width, rows.count));
    }
    const auto is_whole = [](std::string_view cell) {
      return cell.find_first_not_of("-0123456789") == std::string_view::npos;
    };
    const Cells first = filled_cells(layout_.first_row, layout_.delimiter);
    if (layout_.width == 1 && rows.count > 8 && !rows.with_point.empty() && !first.empty() &&
        is_whole(first[0]) && number_in(first[0]) == rows.count - 1) {
      text_.refuse(layout_.first_row,
                   "may be the count of the rows, or a value; put # before it, or add .0 to it");
    }
    // pandas writes such a header, and then a point in every number.
    constexpr std::size_t kTooWideForChance = 32;
    if (!layout_.column_count.empty() && (reading_.meaning.turn || !reading_.shape.empty()) &&
        (layout_.width < kTooWideForChance || std::ranges::any_of(first, is_whole))) {
      text_.refuse(layout_.column_count,
                   "may be a header, or the first row; put # before a header, or write a row's "
                   "first 0 as 0.0");
    }
  }

  [[nodiscard]] std::string column_text(std::size_t c) const {
    return fmt::format(
        "column {}{}", c + 1,
        layout_.names.empty() ? "" : " (" + quoted_text(layout_.names[c].text) + ")");
  }

  // Also notes the cell's decimal mark.
  double number_of(std::string_view cell, std::size_t column, Rows& rows) const {
    const std::optional<double> number = number_in(cell);
    if (!number) {
      throw InputError(fmt::format("{}, line {}, {}: {} is not a number", text_.source(),
                                   text_.line_of(cell), column_text(column), quoted_text(cell)));
    }
    const auto mark =
        std::find_if(cell.rbegin(), cell.rend(), [](char c) { return c == '.' || c == ','; });
    if (mark == cell.rend()) return *number;
    std::string_view& first = *mark == '.' ? rows.with_point : rows.with_comma;
    if (first.empty()) first = cell;
    return *number;
  }

  // Takes the first line off `text`, in one pass. `values` takes the chosen columns, then those
  // beside them.
  void take_row(std::string_view& text, double* values, Rows& rows) const {
    const char delimiter = layout_.delimiter;
    const char* at = text.begin();
    const char* const end = text.end();
    const auto is_over = [&] { return at == end || *at == '\n'; };
    const auto line = [&] { return text.substr(0, text.find('\n')); };
    for (std::size_t c = 0; c < layout_.width; ++c) {
      if (c > 0 && is_over()) refuse_width(line());
      if (c > 0) ++at;
      while (at != end && (*at == ' ' || (delimiter == ' ' && is_blank(*at)))) ++at;
      if (delimiter == ' ' && is_over()) refuse_width(line());
      if (const std::size_t slot = slots_[c]; slot != kNone) {
        // Most numbers are as C prints them, and need no closer look.
        const auto [stop, error] = std::from_chars(at, end, values[slot]);
        const char* next = stop != end && *stop == '\r' ? stop + 1 : stop;
        if (error == std::errc{} && (next == end || *next == delimiter || *next == '\n') &&
            (!rows.with_point.empty() || std::find(at, stop, '.') == stop)) {
          at = next;
        } else {
          values[slot] = number_of(take_cell(at, end, delimiter), c, rows);
        }
        continue;
      }
      const std::string_view cell = take_cell(at, end, delimiter);
      if (c == 0 && layout_.is_numeric[0] && choice_.ring != 0U && !cell.empty() && cell[0] > '9' &&
          !number_in(cell)) {
        text_.refuse(line(),
                     "starts with a word, and other rows with a number; if it is a title or a "
                     "summary, remove it or put # before it");
      }
      if (c == divider_) note_start({rows.count, cell}, rows);
    }
    std::size_t cells = layout_.width;
    for (; !is_over(); ++cells) {
      if (!take_cell(++at, end, delimiter).empty()) refuse_width(line());
    }
    // In a row that has lost a cell, a trailing delimiter would pass for an empty last cell.
    if (cells < layout_.padded_width && filled_cells(line(), delimiter).size() < layout_.width) {
      refuse_width(line());
    }
    text = {at == end ? end : at + 1, end};
  }

  [[noreturn]] void refuse_width(std::string_view line) const {
    const auto cells = std::ssize(filled_cells(line, layout_.delimiter));
    text_.refuse(line, fmt::format("has {}, and the other rows have {}", counted(cells, "column"),
                                   layout_.width));
  }

  void note_start(const RingStart& start, Rows& rows) const {
    if (choice_.ring ? rows.starts.empty() || start.cell != rows.starts.back().cell
                     : start.cell == first_site_) {
      rows.starts.push_back(start);
    }
  }

  // `numbers` is scratch, so that the piece keeps no more memory than it needs.
  [[nodiscard]] Rows parse(std::string_view piece, std::vector<double>& numbers) const {
    Rows rows;
    const std::size_t width = choice_.columns.size();
    std::size_t size = 0;
    const bool has_comments = piece.find('#') != std::string_view::npos;
    while (!piece.empty()) {
      if (numbers.size() < size + width + beside_) numbers.resize(2 * size + width + beside_);
      const char* first =
          std::find_if(piece.begin(), piece.end() - 1, [](char c) { return c != ' '; });
      if (!has_comments && (*first == '-' || (*first >= '0' && *first <= '9'))) {
        take_row(piece, &numbers[size], rows);
      } else {
        std::string_view line = take_line(piece);
        if (line.empty() || is_comment(line)) continue;
        take_row(line, &numbers[size], rows);
      }
      size += width;
      for (std::size_t i = 0; i < beside_; ++i) rows.beside.push_back(numbers[size + i]);
      ++rows.count;
    }
    rows.numbers.emplace_back(numbers.data(), numbers.data() + size);
    return rows;
  }

  [[nodiscard]] Rows parse_all() const {
    constexpr std::size_t kPieceBytes = 1 << 20;
    std::vector<std::string_view> pieces;
    for (std::string_view rest(layout_.first_row.data(), text_.all().end()); !rest.empty();) {
      pieces.push_back(rest.substr(0, rest.find('\n', kPieceBytes)));
      rest.remove_prefix(pieces.back().size());
    }
    const double share =
        static_cast<double>((choice_.columns.size() + 3 * beside_) * sizeof(double)) /
        static_cast<double>(layout_.first_row.size() + 1);
    require_room(static_cast<double>(text_.all().size()) * std::min(share, beside_ > 1 ? 4.0 : 1.0),
                 text_.source());
    std::vector<Rows> parsed(pieces.size());
    std::vector<std::exception_ptr> faults(pieces.size());  // so that the first is the one named
    std::atomic<std::size_t> next = 0;
    on_threads(std::min<std::int64_t>(reading_.threads, std::ssize(pieces)), [&] {
      std::vector<double> scratch;
      for (std::size_t i = next++; i < pieces.size(); i = next++) {
        try {
          parsed[i] = parse(pieces[i], scratch);
        } catch (...) {
          faults[i] = std::current_exception();
          next = pieces.size();
        }
      }
    });

    Rows all;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (faults[i]) std::rethrow_exception(faults[i]);
      Rows& rows = parsed[i];
      if (all.with_point.empty()) all.with_point = rows.with_point;
      if (all.with_comma.empty()) all.with_comma = rows.with_comma;
      for (const auto& [row, cell] : rows.starts) note_start({all.count + row, cell}, all);
      all.count += rows.count;
      all.numbers.push_back(std::move(rows.numbers.front()));
      all.beside.insert(all.beside.end(), rows.beside.begin(), rows.beside.end());
    }
    if (all.with_point.empty() || all.with_comma.empty()) return all;
    text_.refuse(all.with_point,
                 fmt::format("has another decimal mark than {} in line {}, so one of them may mark "
                             "thousands; use a point or a comma throughout",
                             quoted_text(all.with_comma), text_.line_of(all.with_comma)));
  }

  // How many rings stand one below another.
  [[nodiscard]] std::int64_t count_rings(const Rows& rows) const {
    const auto rings = std::ssize(rows.starts);
    if (rings < 2) return 1;
    const std::int64_t sites = rows.starts[1].row;
    const bool closes_one_ring = !choice_.ring && rings == 2 && sites == rows.count - 1;
    if (closes_one_ring) return 1;
    for (std::int64_t i = 0; i < rings; ++i) {
      const RingStart& start = rows.starts[i];
      const std::int64_t end = i + 1 < rings ? rows.starts[i + 1].row : rows.count;
      // Rings that take turns, row by row, come back to the first name.
      const bool comes_back = choice_.ring && i > 0 && start.cell == rows.starts[0].cell;
      if (!comes_back && end - start.row == sites) continue;
      text_.refuse(start.cell,
                   fmt::format("in {} starts a ring, and rings must have their rows together and "
                               "be of one length. Give each ring a file of its own in one folder, "
                               "or read all rows as one ring with --shape {}",
                               column_text(divider_), choice_.columns.size() == 1 ? "-1" : "-1,2"));
    }
    return sites == 1 ? 1 : rings;  // a column that only counts the rows
  }

  const TableText& text_;
  const TableLayout& layout_;
  ColumnChoice choice_;
  const Reading& reading_;
  std::vector<std::size_t> slots_;  // for each column, its place among a row's values, or kNone
  std::size_t beside_ = 0;          // values of a row after those of the chosen columns
  std::size_t divider_ = kNone;     // the column that may cut the table into rings
  std::string_view first_site_;     // its cell in the first row
};

}  // namespace

NumberArray table_numbers(const fs::path& file, const Reading& reading) {
  const TableText text(file);
  const TableLayout layout =
      find_layout(text, reading.meaning.form == Form::angle && reading.columns.empty());
  if (const auto choice = choose_grid_columns(layout, reading, text.source())) {
    if (auto array = Table(text, layout, *choice, reading).on_grid()) return std::move(*array);
  }
  return Table(text, layout, choose_columns(layout, reading, text.source()), reading).in_order();
}

}  // namespace winding
