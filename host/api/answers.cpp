#include "winding/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/numpy/array_writer.hpp"

namespace winding {
namespace {

// A name that is not UTF-8 is taken as Latin-1.
std::u32string characters_of(const std::string& text) {
  try {
    if (std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }))
      return fs::path(text).u32string();
  } catch (const fs::filesystem_error&) {  // NOLINT(bugprone-empty-catch)
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  return {bytes, bytes + text.size()};
}

template <typename Entry>
OutputArray named_array(const std::string& name, const Column::Entries<Entry>& entries,
                        std::int64_t count) {
  using Stored = std::conditional_t<std::is_same_v<Entry, bool>, std::int8_t, Entry>;
  OutputArray array =
      array_by_rows<Stored>(name, {count}, [=](std::int64_t first, std::int64_t rows) {
        std::vector<Stored> values;
        for (std::int64_t i = first; i < first + rows; ++i) values.push_back(entries(i));
        return values;
      });
  if (std::is_same_v<Entry, bool>) array.type = "|b1";
  return array;
}

OutputArray named_array(const std::string& name, const Column::Entries<std::string>& entries,
                        std::int64_t count) {
  std::int64_t width = 1;
  for (std::int64_t i = 0; i < count; ++i) width = std::max(width, std::ssize(entries(i)));
  OutputArray array =
      array_by_rows<char32_t>(name, {count, width}, [=](std::int64_t first, std::int64_t rows) {
        std::vector<char32_t> values(static_cast<std::size_t>(rows * width));
        for (std::int64_t i = 0; i < rows; ++i) {
          const std::u32string text = characters_of(entries(first + i));
          std::copy(text.begin(), text.end(), values.begin() + i * width);
        }
        return values;
      });
  array.type = fmt::format("<U{}", width);
  array.shape = {count};
  return array;
}

OutputArray named_array(const std::string& name, const Column::Entries<Column::ByStep>& entries,
                        std::int64_t count) {
  return {name,
          numpy_type<std::int32_t>(),
          {count, std::ssize(entries(0))},
          count * std::ssize(std::as_bytes(entries(0))),
          [entries](std::int64_t offset) {
            return std::as_bytes(entries(offset / std::ssize(std::as_bytes(entries(0)))));
          }};
}

template <typename Number>
OutputArray shared_array(std::string name, const Array<Number>& array) {
  OutputArray output = array_view(std::move(name), array.shape, array.values());
  output.piece = [held = array.data, view = output.piece](std::int64_t offset) {
    return view(offset);
  };
  if (array.is_complex) output.type = "<c8";
  return output;
}

template <typename Entry>
Column column_of(std::string name, std::vector<Entry> entries) {
  const auto held = std::make_shared<const std::vector<Entry>>(std::move(entries));
  return {std::move(name), Column::Entries<Entry>([held](std::int64_t i) { return (*held)[i]; })};
}

template <typename List, typename Entry>
Column verdict_column(std::string name, const List& verdicts,
                      Entry (List::*entry)(std::int64_t) const) {
  return {std::move(name), Column::Entries<Entry>(std::bind_front(entry, verdicts))};
}

std::vector<Column> trust_columns(const Trust& trust) {
  return {verdict_column("trusted", trust, &Trust::trusted),
          verdict_column("reason", trust, &Trust::reason)};
}

std::vector<Column> verdict_columns(const Verdicts& verdicts) {
  std::vector<Column> columns = trust_columns(verdicts);
  columns.insert(columns.begin(),
                 {verdict_column("charge", verdicts, &Verdicts::charge),
                  verdict_column("raw", verdicts, &Verdicts::raw),
                  verdict_column("largest_step", verdicts, &Verdicts::largest_step)});
  return columns;
}

// Each field's `time` where any is stated, and its `layer` where frames have several.
std::vector<Column> series_columns(const InputSummary& input) {
  const auto has = [&](auto test) {
    return std::ranges::any_of(input.files, [&](const auto& file) { return test(*file.series); });
  };
  const bool has_times = has([](const FrameSeries& series) { return !series.times.empty(); });
  const bool has_layers = has([](const FrameSeries& series) { return series.layers > 1; });
  std::vector<double> times;
  std::vector<std::int32_t> layers;
  auto file = input.files.begin();
  for (std::int64_t field = 0; field < input.count && (has_times || has_layers); ++field) {
    if (file + 1 != input.files.end() && file[1].first == field) ++file;
    const FrameSeries& series = *file->series;
    const auto [frame, layer] =
        std::div(field - file->first, series.layers > 0 ? series.layers : input.count);
    times.push_back(frame < std::ssize(series.times) ? series.times[frame] : NAN);
    layers.push_back(static_cast<std::int32_t>(layer));
  }
  std::vector<Column> columns;
  if (has_times) columns.push_back(column_of("time", std::move(times)));
  if (has_layers) columns.push_back(column_of("layer", std::move(layers)));
  return columns;
}

Column by_step_column(const Array<std::int32_t>& charges) {
  return {"charge_by_step", Column::Entries<Column::ByStep>([charges](std::int64_t field) {
            return charges.values().subspan(field * charges.shape[1], charges.shape[1]);
          })};
}

// There may be millions, so each form is made from them as it is written.
void add_vortices(std::vector<Charges::Vortex> found, Answers& answers) {
  using Vortex = Charges::Vortex;
  const auto held = std::make_shared<const std::vector<Vortex>>(std::move(found));
  const std::int64_t count = std::ssize(*held);
  const auto each = [&]<class Entry>(Entry Vortex::*member) {
    return Column::Entries<Entry>([held, member](std::int64_t i) { return (*held)[i].*member; });
  };
  answers.listing = {"vortices",
                     count,
                     each(&Vortex::field),
                     {{"x", each(&Vortex::x)},
                      {"y", each(&Vortex::y)},
                      {"winding", each(&Vortex::winding)},
                      {"polarity", each(&Vortex::polarity)}}};
  answers.arrays.push_back(array_by_rows<std::int32_t>(
      "vortices", {count, 4}, [held](std::int64_t first, std::int64_t rows) {
        std::vector<std::int32_t> values;
        for (const Vortex& one : std::span(*held).subspan(first, rows)) {
          values.insert(values.end(), {one.field, one.x, one.y, one.winding});
        }
        return values;
      }));
  answers.arrays.push_back(array_of({"vortex_polarity", each(&Vortex::polarity)}, count));
}

// With a column `file` first, unless the input is one file or an array. The folder is left out of
// the names if all have the same.
Answers with_files(Answers answers, const Input& input) {
  if (std::holds_alternative<ArrayView>(input)) return answers;
  const std::vector<InputSummary::File>& files = answers.input.files;
  const auto* one = std::get_if<fs::path>(&input);
  if (files.size() == 1 &&
      !fs::is_directory(one != nullptr ? *one : std::get<Paths>(input).front()))
    return answers;
  const bool has_one_folder = std::ranges::all_of(files, [&](const InputSummary::File& file) {
    return file.path.parent_path() == files.front().path.parent_path();
  });
  const auto name = [files, has_one_folder](std::int64_t field) {
    const auto after = std::ranges::upper_bound(files, field, {}, &InputSummary::File::first);
    const fs::path& path = std::prev(after)->path;
    return has_one_folder ? path.filename().string() : path.string();
  };
  answers.columns.insert(answers.columns.begin(), {"file", Column::Entries<std::string>(name)});
  return answers;
}

}  // namespace

OutputArray array_of(const Column& column, std::int64_t rows) {
  const auto array = [&](const auto& entries) { return named_array(column.name, entries, rows); };
  return std::visit(array, column.entries);
}

Answers answers_of(Generated made) {
  const std::int64_t count = std::ssize(made.charge);
  return {
      .engine = made.engine,
      .input = {.count = count},
      .arrays = {shared_array("x", made.fields.x),
                 owned_array("charge", {count}, std::move(made.charge)),
                 made.pattern.empty() ? text_array("field", made.fields.kind)
                                      : owned_array("pattern", {count}, std::move(made.pattern)),
                 text_array("boundary", "periodic")},
      .reading = made.fields.view().reading};
}

Answers answers_of(Charges found, const Input& input, const ChargeDetails& details) {
  Answers answers{found.engine, std::move(found.input), found.verdicts,
                  verdict_columns(found.verdicts)};
  if (details.density) answers.arrays.push_back(shared_array("density", found.density));
  if (details.vortices) add_vortices(std::move(found.vortices), answers);
  return with_files(std::move(answers), input);
}

Answers answers_of(const Smoothed& done, const Input& input) {
  const auto& [kind, open, x] = done.fields;
  Answers answers{done.engine,
                  done.input,
                  done.verdicts,
                  verdict_columns(done.verdicts),
                  {shared_array("x", x), shared_array("raw_by_step", done.raw_by_step),
                   text_array("field", kind), text_array("boundary", open ? "open" : "periodic")}};
  if (done.is_boundary_doubted) answers.arrays.push_back(text_array("boundary_doubted", "yes"));
  answers.reading = done.fields.view().reading;
  answers.columns.push_back(by_step_column(done.charge_by_step));
  std::ranges::move(series_columns(done.input), std::back_inserter(answers.columns));
  return with_files(std::move(answers), input);
}

Answers answers_of(Predictions found, const Input& input) {
  std::vector<Column> columns =
      found.verdicts ? verdict_columns(*found.verdicts) : trust_columns(found.trust);
  if (!found.z.empty()) columns.insert(columns.begin(), column_of("z", std::move(found.z)));
  if (!found.verdicts)
    columns.insert(columns.begin(), column_of("charge", std::move(found.charge)));
  columns.insert(columns.begin() + 1, column_of("confidence", std::move(found.confidence)));
  return with_files({found.engine, std::move(found.input), found.trust, std::move(columns)}, input);
}

Answers answers_of(const Encoded& maps, const Input& input) {
  return with_files({maps.engine,
                     maps.input,
                     maps.trust,
                     trust_columns(maps.trust),
                     {shared_array("features", maps.features),
                      shared_array("reconstruction", maps.reconstruction)}},
                    input);
}

}  // namespace winding
