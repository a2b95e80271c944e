// Picks the array of a .npy or .npz file that holds the fields, and streams its numbers.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "host/io/formats.hpp"
#include "host/io/names.hpp"
#include "host/io/numpy/array_reader.hpp"
#include "host/io/numpy/positions.hpp"
#include "host/io/rearrange.hpp"
#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr double kLargestArray = 256e9;  // bytes

// Empty unless it is a .npy file of float or double in C order. Threads read it side by side.
ReadAt direct_reader(const ArrayReader& file, const NpyHeader& header) {
  constexpr std::array kTypes{"<f4", "<f8", "<c8", "<c16"};
  if (!file.has("") || header.fortran_order || std::ranges::count(kTypes, header.type) == 0) {
    return nullptr;
  }
  std::FILE* opened = std::fopen(file.path().c_str(), "re");
  if (opened == nullptr) fail_to_read(file.path(), errno);
  const std::int64_t start = file.file_bytes() - header.count * header.item_bytes;
  const std::int64_t each = header.item_bytes / (header.kind == 'c' ? 2 : 1);
  return [shared = std::shared_ptr<std::FILE>(opened, std::fclose), path = file.path(), start,
          each](std::int64_t first, NumberSpan target) {
    auto bytes = std::visit([](auto numbers) { return std::as_writable_bytes(numbers); }, target);
    for (std::int64_t offset = start + first * each; !bytes.empty();) {
      const ssize_t count = pread(fileno(shared.get()), bytes.data(), bytes.size(), offset);
      if (count == 0) throw InputError(path.string() + " was truncated while it was being read");
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_to_read(path, errno);
      offset += count;
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  };
}

NumberArray one_array(const ArrayReader& file, const std::string& name) {
  const NpyHeader header = file.header(name);
  if (static_cast<double>(header.count * header.item_bytes) > kLargestArray) {
    throw InputError(fmt::format("{} is past the limit of {} for an array; split it",
                                 file.place_of(name), bytes_text(kLargestArray)));
  }
  const auto read = [values = std::make_shared<NpyValues>(file.values(name))](NumberSpan target) {
    std::visit([&](auto numbers) { values->read(numbers); }, target);
  };
  const std::int64_t most_for_float = header.kind == 'c' ? 8 : header.kind == 'f' ? 4 : 2;  // bytes
  const Name named(name);
  const bool is_complex = header.kind == 'c';
  const bool is_angle = named.role == Role::angle && !is_complex;
  return {.place = file.place_of(name),
          .shape = header.shape,
          .is_complex = is_complex,
          .fits_float = header.item_bytes <= most_for_float,
          .stated = {is_angle ? Form::angle : Form::unknown, named.turn},
          .read = read,
          .read_at = direct_reader(file, header)};
}

// Of an array that may lie beside the fields; (−1) unless it is there and holds real numbers.
Dimensions real_shape(const ArrayReader& file, const std::string& name) {
  try {
    if (!file.has(name)) return {-1};
    const NpyHeader header = file.header(name);
    return header.type.find_first_of("fiu") == 1 ? header.shape : Dimensions{-1};
  } catch (const InputError&) {
    return {-1};  // such as pickled notes
  }
}

NumberArray several_arrays(const ArrayReader& file, const std::vector<std::string>& names) {
  std::vector<NumberArray> parts;
  for (const std::string& name : names) parts.push_back(one_array(file, name));
  return stacked(fmt::format("{}, arrays {}", file.path().string(), fmt::join(names, " and ")),
                 std::move(parts));
}

NumberArray two_parts(const ArrayReader& file, const std::string& re, const std::string& im) {
  NumberArray both = several_arrays(file, {re, im});
  both.shape.pop_back();
  both.is_complex = true;
  both.stated = {};
  return both;
}

// From an array for each component, or for each polar angle.
NumberArray vectors_from(const ArrayReader& file, const std::vector<std::string>& names,
                         const Reading& reading) {
  NumberArray array = several_arrays(file, names);
  if (Name(names[0]).role == Role::angle && names.size() == 2) {
    make_polar_vectors(array, reading.meaning.turn ? reading.meaning.turn : Name(names[0]).turn,
                       !reading.array.empty());
  }
  array.stated.form = Form::vector;
  return array;
}

NumberArray polar_from(const ArrayReader& file, const Name& magnitude, const Name& angle) {
  NumberArray both = several_arrays(file, {magnitude.text, angle.text});
  both.stated.form = Form::polar;
  both.stated.turn = angle.turn;
  both.stated.is_in_decibels = magnitude.is_in_decibels;
  return both;
}

// Those that --array picks, where there are several.
NumberArray picked_arrays(const ArrayReader& file, const Reading& reading) {
  const Cells cells = cells_of(reading.array, ',');
  const std::vector<std::string> picked(cells.begin(), cells.end());
  if (picked.size() == 1) return one_array(file, reading.array);
  if (picked.size() > 2) return vectors_from(file, picked, reading);
  const Name first(picked[0]);
  const Name second(picked[1]);
  const Form form = reading.meaning.form;
  if (form == Form::pair) return two_parts(file, first.text, second.text);
  if (second.is_magnitude && first.role == Role::angle) return polar_from(file, second, first);
  if (form == Form::polar || (first.is_magnitude && second.role == Role::angle)) {
    return polar_from(file, first, second);
  }
  return first.role == Role::angle && second.role == Role::angle
             ? vectors_from(file, picked, reading)
             : two_parts(file, first.text, second.text);
}

// Angles come with the magnitudes beside them.
NumberArray completed(const ArrayReader& file, const std::string& name, std::span<const Name> names,
                      const Reading& reading) {
  NumberArray array = one_array(file, name);
  if (array.stated.form != Form::angle) return array;
  const auto magnitude = std::ranges::find_if(names, &Name::is_magnitude);
  const bool has_magnitudes = reading.takes_magnitudes && reading.shape.empty() &&
                              reading.meaning.form == Form::unknown &&
                              std::ranges::count_if(names, &Name::is_magnitude) == 1 &&
                              real_shape(file, magnitude->text) == array.shape;
  return has_magnitudes ? polar_from(file, *magnitude, Name(name)) : array;
}

// A name is weak evidence: `x` may be the sites' positions, or Re beside `y`, and `phi` may be the
// parameter along a ring of complex numbers. `others` are the arrays that may hold the fields.
bool has_rival(const ArrayReader& file, const std::string& name,
               const std::vector<std::string>& others) {
  const NpyHeader chosen = file.header(name);
  const bool is_mesh = name == "x" && real_shape(file, "y") == chosen.shape;
  if (chosen.kind == 'c' || (chosen.shape.size() > 2 && !is_mesh)) return false;
  return std::any_of(others.begin(), others.end(), [&](const std::string& other) {
    try {
      const NpyHeader rival = file.header(other);
      const bool holds_numbers = rival.count > 1 && rival.type.find_first_of("fiuc") == 1;
      const bool wins_a_tie = chosen.shape.size() <= 2 && (name == "x" || rival.kind == 'c');
      return other != name && holds_numbers &&
             (rival.count > chosen.count || (rival.count == chosen.count && wins_a_tie));
    } catch (const InputError&) {
      return false;  // such as pickled notes
    }
  });
}

NumberArray chosen_array(const ArrayReader& file, const Reading& reading) {
  const std::vector<std::string> names = file.names();
  if (names.empty()) {
    throw InputError(file.path().string() +
                     " is a zip archive with no NumPy arrays; save a spreadsheet as CSV, and a "
                     "tensor with numpy.save");
  }
  if (file.has("")) return one_array(file, "");
  const std::vector<Name> meanings(names.begin(), names.end());
  if (file.has(reading.array)) return completed(file, reading.array, meanings, reading);
  if (!reading.array.empty()) return picked_arrays(file, reading);
  const bool x_holds_fields = file.has("x") && file.header("x").shape.size() > 2 && !file.has("y");
  std::vector<std::string> parts;
  for (const std::size_t i : vector_among(meanings, reading.meaning)) parts.push_back(names[i]);
  if (!parts.empty() && !x_holds_fields &&
      (file.header(parts[0]).shape.size() > 1 || !positions_among(meanings).empty() ||
       reading.has_layout())) {
    return vectors_from(file, parts, reading);
  }
  std::vector<std::string> others;
  std::vector<std::string> angles;
  std::vector<std::string> re;
  std::vector<std::string> im;
  for (const std::string& name : names) {
    const Role role = Name(name).role;
    if (role == Role::label || role == Role::site || name == "pattern") continue;
    if (role == Role::angle) angles.push_back(name);
    if (role == Role::real) re.push_back(name);
    if (role == Role::imaginary) im.push_back(name);
    others.push_back(name);
  }
  const std::size_t named = angles.size() + re.size() + im.size();
  std::string chosen;
  // Beside `theta`, an `x` of one axis is the sites' positions.
  if (file.has("x") && (named == 0 || file.header("x").shape.size() > 1)) {
    chosen = 'x';
  } else if (named == 1 && angles.size() == 1) {
    chosen = angles.front();
  } else if (named == 2 && re.size() == 1 && im.size() == 1) {
    return two_parts(file, re.front(), im.front());
  } else if (others.size() == 1 && named == 0) {
    chosen = others.front();
  }
  if (!chosen.empty() && !has_rival(file, chosen, others))
    return completed(file, chosen, meanings, reading);
  throw InputError(fmt::format(
      "{} holds the arrays [{}]; name the one to read with --array, or two with --array RE,IM",
      file.path().string(), fmt::join(names, ", ")));
}

// By the arrays that are named as positions, if the fields lie on a plane.
void orient(NumberArray& array, const ArrayReader& file, const Reading& reading) {
  if (!may_hold_planes(array, reading.meaning)) return;
  const Cells picked = cells_of(reading.array, ',');
  std::vector<Name> names;
  for (const std::string& name : file.names()) {
    const Dimensions shape = without_ones(real_shape(file, name));
    if (!shape.empty() && std::ranges::min(shape) > 1 && std::ranges::count(picked, name) == 0 &&
        file.place_of(name) != array.place) {
      // Of x and X, the mesh tells more.
      names.emplace(shape.size() > 1 ? names.begin() : names.end(), name);
    }
  }
  const std::vector<std::size_t> places = positions_among(names);
  std::vector<Coordinates> all;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] == SIZE_MAX) continue;
    const std::string& name = names[places[i]].text;
    Coordinates given{"xyz"[i], real_shape(file, name), file.read<double>(name).values};
    if (std::ranges::count(given.values, given.values[0]) < std::ssize(given.values)) {
      all.push_back(std::move(given));
    }
  }
  if (all.size() < 2 || lay_out(array, all, reading)) return;
  all.resize(2);  // z may be anything else
  if (lay_out(array, all, reading)) return;
  for (Coordinates& edges : all) {  // of the cells
    if (edges.shape.size() == 1 && edges.shape[0] > 2) edges.values.resize(--edges.shape[0]);
  }
  if (!lay_out(array, all, reading)) array.remark += ", not by the coordinates beside it";
}

// The array `name`, if it is one word, as in the files that we write.
std::string word_in(const ArrayReader& file, const std::string& name) {
  if (!file.has(name)) return "";
  const NpyHeader header = file.header(name);
  return header.kind == 'U' && header.shape.empty() ? file.read_text(name) : "";
}

// As `smooth` writes them: each field's time, and its layer where a frame has several.
FrameSeries series_in(const ArrayReader& file, std::int64_t count) {
  const auto has = [&](const char* name) { return real_shape(file, name) == Dimensions{count}; };
  if (!has("time") && !has("layer")) return {};
  FrameSeries series{.layers = 1};
  if (has("layer")) {
    const auto starts = std::ranges::count(file.read<double>("layer").values, 0);
    if (starts > 0 && count % starts == 0) series.layers = count / starts;
  }
  const std::vector<double> times =
      has("time") ? file.read<double>("time").values : std::vector<double>();
  for (std::size_t i = 0; i < times.size(); i += series.layers) series.times.push_back(times[i]);
  return series;
}

}  // namespace

NumberArray numpy_numbers(const fs::path& path, const Reading& reading) {
  const ArrayReader file(path);
  NumberArray array = chosen_array(file, reading);
  if (!file.has("")) orient(array, file, reading);
  if (reading.array.empty() || reading.array == "x") {
    array.stated.kind = kind_named(word_in(file, "field"));
    if (file.has("boundary_doubted") && !reading.meaning.open) {
      throw InputError(array.place +
                       " was smoothed with a guessed boundary that did not fit its edges; smooth "
                       "it again with --boundary, or say --boundary to take it as it is");
    }
    // Earlier versions of `generate` wrote only the kind of their periodic fields.
    const std::string boundary = word_in(file, "boundary");
    if (boundary == "open" || boundary == "periodic" || (array.stated.kind && file.has("charge"))) {
      array.stated.open = boundary == "open";
    }
    if (array.stated.kind == FieldKind::u1) array.stated.turn = 2 * kPi;
  }
  if (!array.shape.empty() && reading.shape.empty()) array.series = series_in(file, array.shape[0]);
  if (file.has("charge")) array.labels = [file] { return file.read<double>("charge").values; };
  return array;
}

}  // namespace winding
