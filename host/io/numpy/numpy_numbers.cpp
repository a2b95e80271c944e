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

NumberArray two_parts(const ArrayReader& file, const std::string& re, const std::string& im) {
  const NumberArray real = one_array(file, re);
  const NumberArray imaginary = one_array(file, im);
  NumberArray both{fmt::format("{}, arrays {} and {}", file.path().string(), re, im), real.shape,
                   true};
  if (real.shape != imaginary.shape || real.is_complex || imaginary.is_complex) {
    throw InputError(both.place + " are not two real arrays of one shape; pick one with --array");
  }
  both.read = [real, imaginary, part = std::vector<double>()](NumberSpan target) mutable {
    const std::span<double> numbers = std::get<std::span<double>>(target);
    part.resize(numbers.size() / 2);
    for (const std::size_t offset : {0, 1}) {
      (offset == 0 ? real : imaginary).read(std::span(part));
      for (std::size_t i = 0; i < part.size(); ++i) numbers[2 * i + offset] = part[i];
    }
  };
  return both;
}

// A name is weak evidence: `x` may be the sites' positions, or Re beside `y`, and `phi` may be the
// parameter along a ring of complex numbers. `others` are the arrays that may hold the fields.
bool has_rival(const ArrayReader& file, const std::string& name,
               const std::vector<std::string>& others) {
  const NpyHeader chosen = file.header(name);
  if (chosen.kind == 'c' || chosen.shape.size() > 2) return false;
  return std::any_of(others.begin(), others.end(), [&](const std::string& other) {
    try {
      const NpyHeader rival = file.header(other);
      const bool holds_numbers = rival.count > 1 && rival.type.find_first_of("fiuc") == 1;
      const bool wins_a_tie = name == "x" || rival.kind == 'c';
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
                     " is a zip archive with no NumPy arrays; save a spreadsheet as CSV");
  }
  if (file.has("")) return one_array(file, "");
  if (const std::size_t comma = reading.array.find(',');
      comma != std::string::npos && !file.has(reading.array)) {
    return two_parts(file, reading.array.substr(0, comma), reading.array.substr(comma + 1));
  }
  if (!reading.array.empty()) return one_array(file, reading.array);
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
  if (!chosen.empty() && !has_rival(file, chosen, others)) return one_array(file, chosen);
  throw InputError(fmt::format(
      "{} holds the arrays [{}]; name the one to read with --array, or two with --array RE,IM",
      file.path().string(), fmt::join(names, ", ")));
}

// The array `name`, if it is one word, as in the files that we write.
std::string word_in(const ArrayReader& file, const std::string& name) {
  if (!file.has(name)) return "";
  const NpyHeader header = file.header(name);
  return header.kind == 'U' && header.shape.empty() ? file.read_text(name) : "";
}

}  // namespace

NumberArray numpy_numbers(const fs::path& path, const Reading& reading) {
  const ArrayReader file(path);
  NumberArray array = chosen_array(file, reading);
  if (reading.array.empty() || reading.array == "x") {
    array.stated.kind = kind_named(word_in(file, "field"));
    // Earlier versions of `generate` wrote only the kind of their periodic fields.
    const std::string boundary = word_in(file, "boundary");
    if (boundary == "open" || boundary == "periodic" || (array.stated.kind && file.has("charge"))) {
      array.stated.open = boundary == "open";
    }
    if (array.stated.kind == FieldKind::u1) array.stated.turn = 2 * kPi;
  }
  if (file.has("charge")) array.labels = [file] { return file.read<double>("charge").values; };
  return array;
}

}  // namespace winding
