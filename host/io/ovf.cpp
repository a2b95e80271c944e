#include "host/io/ovf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <map>

#include "host/io/numpy/array_reader.hpp"
#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::size_t kLongestHeader = 1 << 20;
constexpr std::string_view kAxes = "xyz";
// The first value of a binary block, by which the byte order shows.
constexpr float kCheck4 = 1234567.0F;
constexpr double kCheck8 = 123456789012345.0;

bool has_signature(std::string_view start) {
  return reader_for({}, start.substr(0, 64)) == ovf_numbers;
}

class Header {
 public:
  // `text` is the start of the file.
  Header(const fs::path& file, std::string_view text) : source_(file.string()) {
    if (!has_signature(text))
      refuse("does not open with '# OOMMF OVF 2.0' or '# OOMMF: rectangular mesh v1.0'");
    for (std::int64_t number = 1; size_ < text.size(); ++number) {
      const std::size_t end = std::min(text.find('\n', size_), text.size() - 1) + 1;
      std::string_view line = text.substr(size_, end - size_);
      size_ = end;
      line = line.substr(0, std::min(line.find("##"), line.find('\n')));
      if (number == 1 || squeezed(line).empty()) continue;
      if (!squeezed(line).starts_with('#')) {
        throw InputError(fmt::format("{}, line {}: {} lies before '# Begin: Data'", source_, number,
                                     quoted_text(line)));
      }
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos) continue;
      const std::string label = squeezed(line.substr(0, colon)).substr(1);
      const std::string_view value = trimmed(line.substr(colon + 1));
      values_[label] = value;
      if (label == "begin" && squeezed(value).starts_with("data")) return;
    }
    refuse("has no line '# Begin: Data'");
  }

  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(source_ + " " + fault);
  }

  [[nodiscard]] std::size_t size() const { return size_; }  // bytes before the data
  [[nodiscard]] std::string text(const std::string& label,
                                 const std::string& otherwise = "") const {
    const auto found = values_.find(label);
    return found != values_.end() && !found->second.empty() ? found->second : otherwise;
  }
  // With no `otherwise`, the label is required.
  [[nodiscard]] double number(const std::string& label,
                              std::optional<double> otherwise = {}) const {
    const std::string value = text(label);
    if (value.empty() && otherwise) return *otherwise;
    if (value.empty()) refuse("has no " + label + " in its header");
    const std::optional<double> found = number_in(value);
    if (!found || !std::isfinite(*found)) {
      refuse(fmt::format("has {} {}, which is not a number", label, quoted_text(value)));
    }
    return *found;
  }

  [[nodiscard]] Dimensions shape() const {
    constexpr double kMostCells = 1e11;
    if (squeezed(text("meshtype", "rectangular")) != "rectangular") {
      refuse("has meshtype " + quoted_text(text("meshtype")) +
             "; resample it to a rectangular mesh, as avf2ovf -grid rect does");
    }
    if (number("valuedim", 3) != 3) {
      refuse(fmt::format("has valuedim {}, and a charge needs vectors of 3", number("valuedim")));
    }
    if (number("segmentcount", 1) != 1) refuse(kOneSegment);
    Dimensions shape{3};
    double cells = 1;
    for (const char axis : kAxes) {
      const double nodes = number(axis + std::string("nodes"));
      cells *= nodes;
      if (nodes < 1 || nodes != std::floor(nodes) || cells > kMostCells) {
        refuse(fmt::format(
            "has {}nodes {}; it must be a whole number from 1, with at most {:.0e} cells in all",
            axis, nodes, kMostCells));
      }
      shape.insert(shape.begin(), static_cast<std::int64_t>(nodes));
    }
    return shape;
  }

  // `rest` follows the last of the values that the header promises.
  void check_end(std::string_view rest, std::int64_t values) const {
    const std::string word = squeezed(rest);
    if (!word.starts_with("#end:data")) {
      refuse(
          fmt::format("has no '# End: Data' after the {} values that its header promises; it is "
                      "cut short or damaged, or xnodes, ynodes and znodes are wrong",
                      values));
    }
    if (word.find("#begin:segment") != std::string::npos) refuse(kOneSegment);
  }

 private:
  static constexpr const char* kOneSegment =
      "must hold one segment, as OVF requires; give each a file of its own";

  std::string source_;
  std::size_t size_ = 0;
  std::map<std::string, std::string> values_;
};

NumberArray text_numbers(const fs::path& file, const Dimensions& shape, std::int64_t count) {
  const TableText text(file);
  const Header header(file, text.all());
  const std::string_view data = text.all().substr(header.size());
  const std::int64_t most = std::min(count, std::ssize(data) / 2);
  require_room(static_cast<double>(most) * sizeof(double), text.source());
  std::vector<std::vector<double>> numbers(1);
  numbers[0].reserve(static_cast<std::size_t>(most));
  const auto is_space = [](char c) { return is_blank(c) || c == '\n'; };
  const auto* next = data.begin();
  while ((next = std::find_if_not(next, data.end(), is_space)) != data.end()) {
    if (*next == '#') {
      const auto* end = std::find(next, data.end(), '\n');
      if (squeezed({next, end}).starts_with("#end:")) break;
      next = end;
      continue;
    }
    const std::string_view word(
        next, std::find_if(next, data.end(), [&](char c) { return is_space(c) || c == '#'; }));
    const std::optional<double> found = number_in(word);
    if (!found) text.refuse(word, "is not a number");
    numbers[0].push_back(*found);
    next = word.end();
  }
  if (std::ssize(numbers[0]) != count) {
    header.refuse(
        fmt::format("holds {} values, and its header promises {}", numbers[0].size(), count));
  }
  header.check_end(std::string_view(next, data.end()).substr(0, kLongestHeader), count);
  return array_in_memory(text.source(), shape, std::move(numbers));
}

// Version 1 is big-endian and version 2 little-endian. The check value says which it is.
template <typename Stored>
NumberArray binary_numbers(const fs::path& file, const Header& header, const Dimensions& shape,
                           std::int64_t count, Stored check) {
  constexpr std::int64_t kBytes = sizeof check;
  const auto start = static_cast<std::int64_t>(header.size());
  const std::string first = bytes_at(file, start, kBytes);
  const std::string little(reinterpret_cast<const char*>(&check), kBytes);
  if (first != little && first != std::string(little.rbegin(), little.rend())) {
    header.refuse(
        fmt::format("does not start its data with the check value {:.0f}, so it is damaged, "
                    "perhaps by a transfer as text",
                    check));
  }
  header.check_end(bytes_at(file, start + (count + 1) * kBytes, 4096), count);
  const ByteStream stream = file_stream(file);
  stream.seek(start + kBytes);
  NpyValues values(stream, {.item_bytes = kBytes, .big_endian = first != little});
  const auto read = [values](NumberSpan target) mutable {
    values.read(std::get<std::span<Stored>>(target));
  };
  return {.place = file.string(), .shape = shape, .fits_float = kBytes == 4, .read = read};
}

}  // namespace

NumberArray ovf_numbers(const fs::path& file, const Reading& /*reading*/) {
  const Header header(file, bytes_at(file, 0, kLongestHeader));
  const Dimensions shape = header.shape();
  const std::int64_t count = shape[0] * shape[1] * shape[2] * shape[3];
  const std::string form = squeezed(header.text("begin"));
  if (form != "datatext" && form != "databinary4" && form != "databinary8") {
    header.refuse("has " + quoted_text(header.text("begin")) +
                  ", and OVF's data is Text, Binary 4 or Binary 8");
  }
  NumberArray array = form == "datatext"      ? text_numbers(file, shape, count)
                      : form == "databinary4" ? binary_numbers(file, header, shape, count, kCheck4)
                                              : binary_numbers(file, header, shape, count, kCheck8);
  array.stated = {.form = Form::vector, .kind = FieldKind::o3, .components_last = true};
  array.is_open_by_default = true;
  // Only directions matter, so of version 1's factor only the sign does.
  if (header.number("valuemultiplier", 1) < 0) {
    array.read = [read = array.read](NumberSpan target) {
      read(target);
      std::visit([](auto all) { std::ranges::transform(all, all.begin(), std::negate()); }, target);
    };
  }
  return array;
}

OvfMesh mesh_of(const fs::path& file) {
  const std::string start = bytes_at(file, 0, kLongestHeader);
  OvfMesh mesh;
  if (!has_signature(start)) return mesh;
  const Header header(file, start);
  mesh.unit = header.text("meshunit", mesh.unit);
  for (std::size_t i = 0; i < kAxes.size(); ++i) {
    const std::string axis(1, kAxes[i]);
    mesh.step.at(i) = header.number(axis + "stepsize", 1);
    const double half = mesh.step.at(i) / 2;
    mesh.lowest.at(i) = header.number(axis + "min", header.number(axis + "base", half) - half);
  }
  return mesh;
}

void write_ovf(const fs::path& file, const OvfMesh& mesh, const Lattice& lattice,
               std::span<const float> fields) {
  static_assert(std::endian::native == std::endian::little);
  const std::array<std::int64_t, 3> nodes{lattice.width, lattice.height,
                                          std::ssize(fields) / lattice.size()};
  std::string header = fmt::format(
      "# OOMMF OVF 2.0\n# Segment count: 1\n# Begin: Segment\n# Begin: Header\n# Title: m\n"
      "# Desc: Written by winding\n"
      "# meshtype: rectangular\n# meshunit: {}\n# valuedim: 3\n# valuelabels: m_x m_y m_z\n"
      "# valueunits: 1 1 1\n",
      mesh.unit);
  for (std::size_t i = 0; i < kAxes.size(); ++i) {
    const double lowest = mesh.lowest.at(i);
    const double step = mesh.step.at(i);
    header += fmt::format(
        "# {0}min: {1}\n# {0}max: {2:.15g}\n# {0}base: {3:.15g}\n# {0}stepsize: {4}\n# {0}nodes: "
        "{5}\n",
        kAxes[i], lowest, lowest + step * static_cast<double>(nodes.at(i)), lowest + step / 2, step,
        nodes.at(i));
  }
  replace_file(file, [&](const fs::path& draft) {
    std::ofstream out(draft, std::ios::binary);
    out << header << "# End: Header\n# Begin: Data Binary 4\n";
    out.write(reinterpret_cast<const char*>(&kCheck4), sizeof kCheck4);
    std::vector<float> row(3 * static_cast<std::size_t>(lattice.width));
    for (std::int64_t y = 0; y < nodes[1] * nodes[2]; ++y) {
      const float* first = &fields[y / nodes[1] * lattice.size() + y % nodes[1] * lattice.width];
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = first[i % 3 * lattice.sites() + i / 3];
      out.write(reinterpret_cast<const char*>(row.data()),
                static_cast<std::streamsize>(std::span(row).size_bytes()));
    }
    out << "\n# End: Data Binary 4\n# End: Segment\n";
    out.close();
    if (!out) fail_to_write(file, errno);
  });
}

}  // namespace winding
