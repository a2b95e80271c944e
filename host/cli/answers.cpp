#include "host/cli/answers.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "host/cli/output_file.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

bool is_plain(const std::string& text) {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

// Hands text to a stream in large pieces.
class Printer {
 public:
  explicit Printer(std::ostream& stream) : stream_(stream) {}

  template <typename Format, typename... Values>
  void operator()(const Format& format, const Values&... values) {
    constexpr std::size_t kPiece = 1 << 16;
    fmt::format_to(fmt::appender(text_), format, values...);
    if (text_.size() >= kPiece) flush();
  }
  void flush() {
    stream_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    text_.clear();
  }

 private:
  std::ostream& stream_;
  fmt::memory_buffer text_;
};

template <typename Entry>
void print_json(Printer& print, const Entry& entry) {
  if constexpr (std::is_same_v<Entry, std::string>) {
    return is_plain(entry) ? print(FMT_COMPILE("\"{}\""), entry)
                           : print(FMT_COMPILE("{}"), Json(entry).dump());
  } else if constexpr (std::is_floating_point_v<Entry>) {
    if (!std::isfinite(entry)) return print(FMT_COMPILE("null"));
    const bool is_whole = std::abs(entry) < 1e9 && entry == std::rint(entry);
    return is_whole ? print(FMT_COMPILE("{}.0"), static_cast<int>(entry))
                    : print(FMT_COMPILE("{}"), entry);
  } else if constexpr (std::is_same_v<Entry, Column::ByStep>) {
    print(FMT_COMPILE("[{}]"), fmt::join(entry, ","));
  } else {
    print(FMT_COMPILE("{}"), entry);
  }
}

void print_json(const Listing& listing, Printer& print) {
  print(FMT_COMPILE(",\"{}\":["), listing.name);
  for (std::int64_t i = 0; i < listing.rows; ++i) {
    print(FMT_COMPILE("{}{{\"field\":{}"), i > 0 ? "," : "", listing.field_of(i));
    for (const Column& column : listing.columns) {
      print(FMT_COMPILE(",\"{}\":"), column.name);
      std::visit([&](const auto& entries) { print_json(print, entries(i)); }, column.entries);
    }
    print(FMT_COMPILE("}}"));
  }
  print(FMT_COMPILE("]"));
}

void print_json(const std::string& facts, const Answers& answers, const Listing& fields,
                Printer& print) {
  print(FMT_COMPILE("{}"), facts.substr(0, facts.size() - 1));
  for (const Column& column : fields.columns) {
    print(FMT_COMPILE(",\"{}\":["), column.name);
    std::visit(
        [&](const auto& entries) {
          for (std::int64_t i = 0; i < fields.rows; ++i) {
            if (i > 0) print(FMT_COMPILE(","));
            print_json(print, entries(i));
          }
        },
        column.entries);
    print(FMT_COMPILE("]"));
  }
  if (answers.listing) print_json(*answers.listing, print);
  print(FMT_COMPILE("}}\n"));
}

std::string cell_text(std::int32_t entry) { return fmt::to_string(entry); }
std::string cell_text(bool entry) { return entry ? "yes" : "no"; }
std::string cell_text(const std::string& entry) { return printable(entry); }
std::string cell_text(double entry) {
  if (!(std::abs(entry) < 1e12)) return fmt::to_string(entry);
  const std::int64_t parts = std::llround(std::abs(entry) * 1e4);  // far faster than {:.4f}
  return fmt::format(FMT_COMPILE("{}{}.{:04}"), entry < 0 && parts > 0 ? "-" : "", parts / 10000,
                     parts % 10000);
}

// "3 at step 0, 1 at 2, 0 at 31"
std::string cell_text(Column::ByStep entry) {
  std::string text = fmt::format("{} at step 0", entry.front());
  for (std::size_t step = 1; step < entry.size(); ++step) {
    if (entry[step] != entry[step - 1]) text += fmt::format(", {} at {}", entry[step], step);
  }
  return text;
}

// Numbers stand to the right of their columns, and text to the left.
void print_table(const Listing& table, const Trust* trust, Printer& print) {
  constexpr std::size_t kNumberWidth = 8;
  const auto is_text = [](const Column& column) {
    return std::holds_alternative<Column::Entries<std::string>>(column.entries) ||
           std::holds_alternative<Column::Entries<Column::ByStep>>(column.entries);
  };
  const auto cell = [&](const Column& column, std::int64_t i) {
    if (i < 0) return column.name;
    std::string text =
        std::visit([i](const auto& entries) { return cell_text(entries(i)); }, column.entries);
    if (trust != nullptr && column.name == "charge") text += trust->trusted(i) ? ' ' : '?';
    return text;
  };
  std::vector<std::size_t> widths;
  for (const Column& column : table.columns) {
    const bool is_ragged = is_text(column) && &column == &table.columns.back();
    std::size_t width = is_ragged ? 0 : std::max(column.name.size(), kNumberWidth);
    for (std::int64_t i = 0; is_text(column) && !is_ragged && i < table.rows; ++i) {
      width = std::max(width, count_letters(cell(column, i)));
    }
    widths.push_back(width);
  }
  std::string line;
  const auto add = [&](const std::string& text, std::size_t width, bool to_left) {
    const std::size_t padding = width - std::min(width, count_letters(text));
    line.append(to_left ? 0 : padding, ' ').append(text).append(to_left ? padding : 0, ' ');
  };
  for (std::int64_t i = -1; i < table.rows; ++i) {
    line.clear();
    add(i < 0 ? "field" : fmt::to_string(table.field_of(i)), kNumberWidth, false);
    for (std::size_t c = 0; c < widths.size(); ++c) {
      line += "  ";
      add(cell(table.columns[c], i), widths[c], is_text(table.columns[c]));
    }
    print(FMT_COMPILE("{}\n"), line);
  }
}

// Numbers have the fewest digits that read back as the same bits.
void print_csv(const Listing& table, std::ostream& stream) {
  std::vector<std::string> cells{"field"};
  for (const Column& column : table.columns) cells.push_back(column.name);
  stream << csv_line(cells);
  for (std::int64_t i = 0; i < table.rows && stream; ++i) {
    cells = {fmt::to_string(table.field_of(i))};
    const auto add = [&](const auto& entries) { cells.push_back(fmt::to_string(entries(i))); };
    for (const Column& column : table.columns) std::visit(add, column.entries);
    stream << csv_line(cells);
  }
}

Listing table_of(const Answers& answers) {
  return {"charges", answers.input.count, std::identity(), answers.columns};
}

// With its fields' column `file` first, where they have one.
Listing with_files(Listing table, const Answers& answers) {
  const Column& first = answers.columns.front();
  if (first.name != "file") return table;
  const auto name = [of_field = std::get<Column::Entries<std::string>>(first.entries),
                     field_of = table.field_of](std::int64_t row) {
    return of_field(field_of(row));
  };
  table.columns.insert(table.columns.begin(), {"file", Column::Entries<std::string>(name)});
  return table;
}

}  // namespace

Option input_option() {
  return {"INPUT", "One or more: .npy or .npz files, text tables, OVF files, or folders of them",
          Option::Kind::required};
}

void write_answers(const fs::path& out, const Answers& answers) {
  if (is_csv(out)) {
    const Listing table =
        answers.listing ? with_files(*answers.listing, answers) : table_of(answers);
    return write_file(with_its_folder(out), [&](std::ostream& file) { print_csv(table, file); });
  }
  std::vector<OutputArray> arrays = answers.arrays;
  for (const Column& column : answers.columns) {
    arrays.push_back(array_of(column, answers.input.count));
  }
  write_npz(with_its_folder(out), arrays);
}

Output output_of(Answers answers, const fs::path& out, const Invocation& invocation, Json facts) {
  const std::int64_t count = answers.input.count;
  const bool as_json = invocation.has("--json");
  std::string doubts = answers.trust.summary();
  facts.set("engine", answers.engine).set("count", count);
  if (!out.empty()) {
    write_answers(out, answers);
    facts.set("out", out.string());
    const std::string of_fields =
        printable(" of " + counted(count, "field") + " to " + out.string());
    if (answers.listing && is_csv(out)) {
      print_message("Wrote the " + answers.listing->name + of_fields);
      if (!as_json) answers.listing.reset();
    } else if (!as_json) {
      return {.text = "Wrote the charges" + of_fields + "\n", .closing = doubts};
    }
  }
  Listing fields = table_of(answers);
  return {.print =
              [held = std::move(answers), fields = std::move(fields), facts = std::move(facts),
               as_json](std::ostream& stream) {
                Printer print(stream);
                as_json ? print_json(facts.dump(), held, fields, print)
                        : print_table(fields, &held.trust, print);
                if (held.listing && !as_json) {
                  const bool has_rows = held.listing->rows > 0;
                  print(FMT_COMPILE("\n{} {}{}\n"), has_rows ? "The" : "No", held.listing->name,
                        has_rows ? ':' : '.');
                  if (has_rows) print_table(*held.listing, nullptr, print);
                }
                print.flush();
              },
          .closing = std::move(doubts)};
}

}  // namespace winding
