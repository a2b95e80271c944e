#include "host/io/ovf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <fstream>
#include <map>

#include "host/io/numpy/array_reader.hpp"
#include "host/io/rearrange.hpp"
#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::string_view kAxes = "xyz";
// The first value of a binary block, by which the byte order shows.
constexpr float kCheck4 = 1234567.0F;
constexpr double kCheck8 = 123456789012345.0;

using Read = std::function<void(NumberSpan)>;

// Goes through a file's segments, each a header and its data.
class Segments {
 public:
  explicit Segments(const fs::path& file) : file_(file), in_(file, std::ios::binary) {
    if (!in_) fail_to_read(file, errno);
    if (!next_line() || reader_for({}, line_.substr(0, 64)) != ovf_numbers) {
      refuse("does not open with '# OOMMF OVF 2.0' or '# OOMMF: rectangular mesh v1.0'");
    }
    read_header();
  }

  // After data(). Returns false at the end of the file.
  bool next() {
    while (next_line()) {
      if (!squeezed(line_).starts_with("#begin:segment")) continue;
      read_header();
      return true;
    }
    return false;
  }

  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(fmt::format("{}{} {}", file_.string(),
                                 count_ > 1 ? fmt::format(", segment {},", count_) : "", fault));
  }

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

  // (z, y, x, 3)
  [[nodiscard]] Dimensions shape() const {
    constexpr double kMostCells = 1e11;
    if (squeezed(text("meshtype", "rectangular")) != "rectangular") {
      refuse("has meshtype " + quoted_text(text("meshtype")) +
             "; resample it to a rectangular mesh, as avf2ovf -grid rect does");
    }
    if (number("valuedim", 3) != 3) {
      refuse(fmt::format("has valuedim {}, and a charge needs vectors of 3", number("valuedim")));
    }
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

  // Only a step's sign bears on the charge, so the rest may be missing, or in a program's own form.
  [[nodiscard]] FrameSeries mesh() const {
    FrameSeries mesh;
    mesh.unit = text("meshunit", mesh.unit);
    for (std::size_t i = 0; i < kAxes.size(); ++i) {
      const std::string axis(1, kAxes[i]);
      const double step = mesh.step.at(i) = number(axis + "stepsize", 1);
      const auto place = [&](const char* label) {
        return number_in(text(axis + label)).value_or(NAN);
      };
      double corner = step < 0 ? std::fmax(place("min"), place("max")) : place("min");
      if (!std::isfinite(corner)) corner = place("base") - step / 2;
      mesh.corner.at(i) = std::isfinite(corner) ? corner : 0;
    }
    return mesh;
  }

  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] bool fits_float() const { return squeezed(text("begin")) == "databinary4"; }

  // Passes the segment's `count` values, and returns what reads them. That throws InputError.
  Read data(std::int64_t count) {
    const std::string form = squeezed(text("begin"));
    if (form == "datatext" || form == "datacsv") return text_data(count, form == "datacsv");
    if (form == "databinary4") return binary_data(count, kCheck4);
    if (form == "databinary8") return binary_data(count, kCheck8);
    refuse("has " + quoted_text(text("begin")) +
           ", and OVF's data is Text, CSV, Binary 4 or Binary 8");
  }

 private:
  bool next_line() {
    ++line_number_;
    return static_cast<bool>(std::getline(in_, line_));
  }

  [[noreturn]] void refuse_in_line(std::string_view part, const char* fault) const {
    throw InputError(
        fmt::format("{}, line {}: {} {}", file_.string(), line_number_, quoted_text(part), fault));
  }

  void read_header() {
    constexpr std::string_view kTime = "totalsimulationtime:";
    ++count_;
    values_.clear();
    time_ = NAN;
    while (next_line()) {
      const std::string_view line = std::string_view(line_).substr(0, line_.find("##"));
      if (trimmed(line).empty()) continue;
      if (!trimmed(line).starts_with('#')) refuse_in_line(line, "lies before '# Begin: Data'");
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos) continue;
      const std::string label = squeezed(line.substr(0, colon)).substr(1);
      const std::string_view value = values_[label] = trimmed(line.substr(colon + 1));
      if (label == "begin" && squeezed(value).starts_with("data")) return;
      if (label == "desc" && squeezed(value).starts_with(kTime)) {
        const Cells words = cells_of(value.substr(value.find(':') + 1), ' ');
        if (words.size() == 1 || words[1] == "s") time_ = number_in(words[0]).value_or(NAN);
      }
    }
    refuse("has no line '# Begin: Data'");
  }

  // Of the line after the values.
  void check_end(std::int64_t count) const {
    if (squeezed(line_.substr(0, 64)).starts_with("#end:data")) return;
    refuse(
        fmt::format("has no '# End: Data' after the {} values that its header promises; it is "
                    "cut short or damaged, or xnodes, ynodes and znodes are wrong",
                    count));
  }

  Read text_data(std::int64_t count, bool has_commas) {
    const std::int64_t most = std::min<std::int64_t>(count, fs::file_size(file_) / 2);
    const double all = std::min(count * number("segmentcount", 1), fs::file_size(file_) / 2.0);
    require_room(std::max<double>(all, most) * sizeof(double), file_.string());
    std::vector<std::vector<double>> numbers(1);
    numbers[0].reserve(static_cast<std::size_t>(most));
    const auto is_gap = [=](char c) { return is_blank(c) || (has_commas && c == ','); };
    for (bool goes_on = true; goes_on && next_line();) {
      const char* at = line_.data();
      const char* const end = at + std::min(line_.find('#'), line_.size());
      while ((at = std::find_if_not(at, end, is_gap)) != end) {
        auto [stop, error] = std::from_chars(at, end, numbers[0].emplace_back());
        if (error != std::errc{} || (stop != end && !is_gap(*stop))) {
          stop = std::find_if(at, end, is_gap);
          const std::optional<double> found = number_in({at, stop});
          if (!found) refuse_in_line({at, stop}, "is not a number");
          numbers[0].back() = *found;
        }
        at = stop;
      }
      if (*end != '#') continue;
      line_.erase(0, end - line_.data());
      goes_on = !squeezed(line_).starts_with("#end:");
    }
    if (std::ssize(numbers[0]) != count) {
      refuse(fmt::format("holds {} values, and its header promises {}", numbers[0].size(), count));
    }
    check_end(count);
    return array_in_memory({}, {}, std::move(numbers)).read;
  }

  // Version 1 is big-endian and version 2 little-endian. The check value says which it is.
  template <typename Stored>
  Read binary_data(std::int64_t count, Stored check) {
    constexpr std::int64_t kBytes = sizeof check;
    std::string first(kBytes, '\0');
    in_.read(first.data(), kBytes);
    const std::string little(reinterpret_cast<const char*>(&check), kBytes);
    if (first != little && first != std::string(little.rbegin(), little.rend())) {
      refuse(
          fmt::format("does not start its data with the check value {:.0f}, so it is damaged, "
                      "perhaps by a transfer as text",
                      check));
    }
    const std::int64_t start = in_.tellg();
    line_.clear();
    if (in_.seekg(start + count * kBytes) >> std::ws) next_line();
    check_end(count);
    // A file may have more segments than a process may have open files.
    return [file = file_, start, big_endian = first != little,
            values = std::optional<NpyValues>()](NumberSpan target) mutable {
      if (!values) {
        const ByteStream stream = file_stream(file);
        stream.seek(start);
        values.emplace(stream, NpyHeader{.item_bytes = kBytes, .big_endian = big_endian});
      }
      std::visit([&](auto numbers) { values->read(numbers); }, target);
    };
  }

  fs::path file_;
  std::ifstream in_;
  std::string line_;
  std::int64_t line_number_ = 0;
  std::int64_t count_ = 0;  // of the segments so far
  std::map<std::string, std::string> values_;
  double time_ = NAN;
};

// Only directions matter, so of version 1's factor only the sign does.
Read negated(Read read) {
  return [read = std::move(read)](NumberSpan target) {
    read(target);
    std::visit([](auto all) { std::ranges::transform(all, all.begin(), std::negate()); }, target);
  };
}

// Each part has `each` numbers, and is freed once it has been read.
Read in_turn(std::vector<Read> parts, std::size_t each) {
  return [parts = std::move(parts), each, done = std::size_t{0}](NumberSpan target) mutable {
    std::visit(
        [&](auto numbers) {
          while (!numbers.empty()) {
            const std::size_t count = std::min(numbers.size(), each - done % each);
            Read& part = parts.at(done / each);
            part(numbers.first(count));
            numbers = numbers.subspan(count);
            done += count;
            if (done % each == 0) part = nullptr;
          }
        },
        target);
  };
}

std::string backward_axes(const FrameSeries& mesh) {
  std::string axes;
  for (std::size_t i = 0; i < kAxes.size(); ++i) {
    if (mesh.step.at(i) < 0) axes += kAxes[i];
  }
  return axes;
}

// `fields` are the layers of one frame.
void write_segment(std::ostream& out, const FrameSeries& mesh, double time, const Lattice& lattice,
                   std::span<const float> fields) {
  static_assert(std::endian::native == std::endian::little);
  // Along the file's x, y and z, with the strides in `fields`.
  std::array<std::int64_t, 3> nodes{};
  std::array<std::int64_t, 3> strides{};
  std::int64_t origin = 0;
  out << "# Begin: Segment\n# Begin: Header\n# Title: m\n# Desc: Written by winding\n";
  if (std::isfinite(time)) out << fmt::format("# Desc: Total simulation time:  {}  s\n", time);
  out << "# meshtype: rectangular\n# meshunit: " << mesh.unit
      << "\n# valuedim: 3\n# valuelabels: m_x m_y m_z\n# valueunits: 1 1 1\n";
  for (std::size_t i = 0; i < kAxes.size(); ++i) {
    const std::size_t ours = mesh.plane.find(kAxes[i]);
    nodes.at(i) = ours == 0   ? lattice.width
                  : ours == 1 ? lattice.height
                              : std::ssize(fields) / lattice.size();
    strides.at(i) = ours == 0 ? 1 : ours == 1 ? lattice.width : lattice.size();
    const double step = mesh.step.at(i);
    if (step < 0) {
      origin += (nodes.at(i) - 1) * strides.at(i);
      strides.at(i) *= -1;
    }
    const double corner = mesh.corner.at(i);
    const double end = corner + step * static_cast<double>(nodes.at(i));
    out << fmt::format(
        "# {0}min: {1:.15g}\n# {0}max: {2:.15g}\n# {0}base: {3:.15g}\n# {0}stepsize: {4}\n"
        "# {0}nodes: {5}\n",
        kAxes[i], std::min(corner, end), std::max(corner, end), corner + step / 2, step,
        nodes.at(i));
  }
  out << "# End: Header\n# Begin: Data Binary 4\n";
  out.write(reinterpret_cast<const char*>(&kCheck4), sizeof kCheck4);
  std::vector<float> row(3 * static_cast<std::size_t>(nodes[0]));
  for (std::int64_t y = 0; y < nodes[1] * nodes[2]; ++y) {
    const float* first = &fields[origin + y / nodes[1] * strides[2] + y % nodes[1] * strides[1]];
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      row[i] = first[i % 3 * lattice.sites() + i / 3 * strides[0]];
    }
    out.write(reinterpret_cast<const char*>(row.data()),
              static_cast<std::streamsize>(std::span(row).size_bytes()));
  }
  out << "\n# End: Data Binary 4\n# End: Segment\n";
}

}  // namespace

NumberArray ovf_numbers(const fs::path& file, const Reading& /*reading*/) {
  Segments segment(file);
  const double promised = segment.number("segmentcount", 1);
  const Dimensions shape = segment.shape();
  NumberArray array{.place = file.string(),
                    .shape = shape,
                    .fits_float = true,
                    .stated = {.form = Form::vector,
                               .kind = FieldKind::o3,
                               .components_last = true,
                               .axes = "nzyxc"},
                    .is_open_by_default = true,
                    .series = segment.mesh()};
  const std::int64_t each = array.numbers_from(0);
  const std::string backward = backward_axes(array.series);
  std::vector<double>& times = array.series.times;
  std::vector<Read> parts;
  do {
    if (segment.shape() != shape || backward_axes(segment.mesh()) != backward) {
      segment.refuse("has another mesh than the first; give each segment a file of its own");
    }
    array.fits_float &= segment.fits_float();
    times.push_back(segment.time());
    Read read = segment.data(each);
    parts.push_back(segment.number("valuemultiplier", 1) < 0 ? negated(std::move(read))
                                                             : std::move(read));
  } while (segment.next());
  if (static_cast<double>(parts.size()) < promised) {
    throw InputError(fmt::format("{} is cut short: it holds {}, and its header promises {}",
                                 array.place, counted(std::ssize(parts), "segment"), promised));
  }
  if (std::ranges::none_of(times, [](double time) { return std::isfinite(time); })) times.clear();
  array.shape.insert(array.shape.begin(), std::ssize(parts));
  array.read = in_turn(std::move(parts), static_cast<std::size_t>(each));
  reorder(array, "nzyxc", "nzyxc", backward);
  return array;
}

bool holds_another_quantity(const fs::path& ovf) {
  try {
    const Segments segment(ovf);
    const std::string title = squeezed(segment.text("title"));  // "b-eff", "oxs-demag::field"
    const auto has = [&](const char* word) { return title.find(word) != std::string::npos; };
    // mumax3's vectors that are no magnetic field, torque or extension
    constexpr std::array kOthers{"j", "anisu", "anisc1", "anisc2", "fixedlayer", "f-mel"};
    return segment.number("valuedim", 3) == 1 || title.starts_with("b-") ||
           title.starts_with("ext-") || std::ranges::count(kOthers, title) > 0 ||
           title.ends_with("torque") || (has("::") && !has("::magnetization") && !has("::spin"));
  } catch (const InputError&) {
    return false;  // so that it is refused when its turn comes
  }
}

void write_ovf(const fs::path& file, const Lattice& lattice, std::span<const OvfFrames> parts) {
  const auto frame_size = [&](const OvfFrames& part) {
    return part.series.layers > 0 ? part.series.layers * lattice.size() : std::ssize(part.fields);
  };
  std::int64_t segments = 0;
  for (const OvfFrames& part : parts) segments += std::ssize(part.fields) / frame_size(part);
  replace_file(file, [&](const fs::path& draft) {
    std::ofstream out(draft, std::ios::binary);
    out << "# OOMMF OVF 2.0\n# Segment count: " << segments << '\n';
    for (const OvfFrames& part : parts) {
      const std::int64_t size = frame_size(part);
      const std::vector<double>& times = part.series.times;
      for (std::int64_t frame = 0; frame * size < std::ssize(part.fields); ++frame) {
        write_segment(out, part.series, frame < std::ssize(times) ? times[frame] : NAN, lattice,
                      part.fields.subspan(frame * size, size));
      }
    }
    out.close();
    if (!out) fail_to_write(file, errno);
  });
}

}  // namespace winding
