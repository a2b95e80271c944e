// A call's result by the names that its command's tables and .npz file have.
#pragma once

#include "winding/models.hpp"
#include "winding/output_array.hpp"

#pragma GCC visibility push(default)
namespace winding {

// Entries are made as they are read, so millions of them take no memory. Each function owns what
// it reads.
struct Column {
  template <typename Entry>
  using Entries = std::function<Entry(std::int64_t row)>;
  using ByStep = std::span<const std::int32_t>;  // from step 0; a table shows where it changes

  std::string name;
  std::variant<Entries<std::int32_t>, Entries<float>, Entries<double>, Entries<bool>,
               Entries<std::string>, Entries<ByStep>>
      entries;
};

OutputArray array_of(const Column& column, std::int64_t rows);

// Things of which a field has any number, such as its vortices.
struct Listing {
  std::string name;  // plural
  std::int64_t rows = 0;
  Column::Entries<std::int64_t> field_of;
  std::vector<Column> columns;
};

// The .npz file holds `arrays`, then `columns`. All own their numbers.
struct Answers {
  std::string engine;
  InputSummary input;
  Trust trust;
  std::vector<Column>
      columns;  // an entry for each field; `file` is first, unless there is one file
  std::vector<OutputArray> arrays;
  std::optional<Listing> listing;  // which `arrays` holds too
  Options reading;                 // for an ArrayView of the array `x`, where there is one
};

Answers answers_of(Generated made);
// `input` and `details` are those of the call.
Answers answers_of(Charges found, const Input& input, const ChargeDetails& details);
Answers answers_of(const Smoothed& done, const Input& input);
Answers answers_of(Predictions found, const Input& input);
Answers answers_of(const Encoded& maps, const Input& input);

}  // namespace winding
#pragma GCC visibility pop
