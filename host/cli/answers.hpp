// One entry for each field of an input: as a table, as lists with --json, or in the file --out.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "host/cli/command.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "winding/fields.hpp"

namespace winding {

// Entries are made as they are written, so millions of them take no memory. They are asked for
// after the command has returned, so each function must own what it reads.
struct Column {
  template <typename Entry>
  using Entries = std::function<Entry(std::int64_t row)>;
  using ByStep = std::span<const std::int32_t>;  // from step 0; a table shows where it changes

  std::string name;
  std::variant<Entries<std::int32_t>, Entries<float>, Entries<double>, Entries<bool>,
               Entries<std::string>, Entries<ByStep>>
      entries;
};

template <typename Entry>
Column column_of(std::string name, std::vector<Entry> entries) {
  const auto held = std::make_shared<const std::vector<Entry>>(std::move(entries));
  return {std::move(name), Column::Entries<Entry>([held](std::int64_t i) { return (*held)[i]; })};
}

OutputArray array_of(const Column& column, std::int64_t rows);

// trusted and reason.
std::vector<Column> trust_columns(const Trust& trust);
// charge, raw, largest_step, and those.
std::vector<Column> verdict_columns(const Verdicts& verdicts);

// It reads `array`, which must outlive it.
template <typename Number>
OutputArray output_array(std::string name, const Array<Number>& array) {
  OutputArray output = array_view(std::move(name), array.shape, array.values());
  if (array.is_complex) output.type = "<c8";
  return output;
}

// Things of which a field has any number, such as its vortices. With --json they are a list of
// objects. A .csv file holds them in place of the fields' table, which is then printed.
struct Listing {
  std::string name;  // plural
  std::int64_t rows = 0;
  Column::Entries<std::int64_t> field_of;
  std::vector<Column> columns;
};

struct Answers {
  InputSummary input;
  Trust trust;  // marks the column `charge` in a printed table, and gives the closing line
  std::vector<Column> columns;
  std::vector<OutputArray> arrays;  // for a .npz file, beside the columns
  Json facts = Json::object();      // the JSON object's first members
  std::optional<Listing> listing;
};

// For output_options of a command that has only a table to write.
inline constexpr const char* kTableFileHelp = "The .csv or .npz file to write";

// The positional INPUT of a command that reads fields.
Option input_option();

// As a table if the name ends in .csv, and otherwise as arrays.
void write_answers(const fs::path& out, const Answers& answers, const Invocation& invocation);

// Writes `out` now, unless it is empty, and leaves the rest to main.
Output output_of(Answers answers, const fs::path& out, const Invocation& invocation);

}  // namespace winding
