#include "host/io/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "host/io/ovf.hpp"
#include "host/io/table/cells.hpp"
#include "host/runs/ownership.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

struct Format {
  const char* name;
  std::array<std::string_view, 5> signatures;  // the first bytes, as squeezed() gives them
  std::array<std::string_view, 7> extensions;  // for a file with no signature of any format
  FormatReader* read = nullptr;
  const char* advice = "save the array with numpy.save";  // where there is no reader
};

// Any other file is a Touchstone file or a text table.
// clang-format off
constexpr Format kFormats[] = {
    {"a NumPy file", {"\x93numpy", "pk\x03\x04"}, {".npy", ".npz"}, numpy_numbers},
    {"an OVF file", {"#oommfovf", "#oommf:"}, {".ovf", ".omf", ".ohf", ".obf"}, ovf_numbers},
    {"a MATLAB file", {"matlab5.0", "matlab7.3"}, {}, nullptr,
     "save the array with writematrix, or in Python with scipy.io.loadmat and numpy.save"},
    {"an HDF5 file", {"\x89hdf", "hdf5-based"}, {".h5", ".hdf5", ".hdf", ".he5", ".nxs", ".jld2"},
     nullptr, "save the array as .npy, with numpy.save('m.npy', h5py.File(FILE)[DATASET][...])"},
    {"a NetCDF file", {"cdf\x01", "cdf\x02", "cdf\x05"}, {".nc"}, nullptr,
     "save the array as .npy, with numpy.save('m.npy', xarray.open_dataset(FILE)[NAME].values)"},
    {"a VTK file", {"#vtkdatafile", "<vtkfile", "<?xmlversion=\"1.0\"?><vtkfile"},
     {".vtk", ".vti", ".vtr", ".vts", ".vtu", ".vtp", ".pvd"}, nullptr,
     "save its points and vectors as CSV with the columns x, y, z, mx, my, mz, or load it with "
     "pyvista.read and save the array with numpy.save"},
    {"an XML file, such as VTK's or XDMF", {"<?xml"}, {".xdmf", ".xmf"}},
    {"a mumax3 dump", {"#dump00"}, {}, nullptr, "convert it with mumax3-convert -ovf2 binary"},
    {"a LIME file of a lattice code", {"eg\x89\xab"}, {".lime", ".ildg"}},
    {"a picture", {"\x89png", "\xff\xd8\xff", "ii*"}, {".tif", ".tiff"}},
    {"a Parquet or Excel file", {"par1\x15", "\xd0\xcf\x11\xe0"}, {".parquet"}, nullptr,
     "save it as CSV"},
    {"a Python pickle, which is never opened", {"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"},
     {".pkl", ".pickle"}},
    {"compressed by gzip", {"\x1f\x8b"}, {}, nullptr, "unpack it first"},
    {"compressed by bzip2, xz or zstd", {"bzh91ay", "\xfd" "7zxz", "(\xb5/\xfd"}, {}, nullptr,
     "unpack it first"},
};
// clang-format on

std::string first_bytes(const fs::path& file, std::size_t most) {
  std::ifstream in(file, std::ios::binary);
  if (!in) fail_to_read(file, errno);
  std::string bytes(most, '\0');
  bytes.resize(static_cast<std::size_t>(in.read(bytes.data(), std::ssize(bytes)).gcount()));
  return bytes;
}

const Format* format_of(const fs::path& file, std::string_view start) {
  const std::string word = squeezed(start.substr(start.starts_with("\uFEFF") ? 3 : 0, 64));
  for (const Format& format : kFormats) {
    for (const std::string_view signature : format.signatures) {
      if (!signature.empty() && word.starts_with(signature)) return &format;
    }
  }
  const std::string extension = plain_name(file.extension());
  for (const Format& format : kFormats) {
    if (!extension.empty() && std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

// Notes and figures lie beside data. Any other file is read, or refused by name.
bool may_hold_data(const fs::path& file) {
  constexpr std::array kOthers{".md",  ".json", ".toml", ".yaml", ".yml", ".log",  ".py",  ".ipynb",
                               ".sh",  ".png",  ".jpg",  ".svg",  ".pdf", ".html", ".ini", ".db",
                               ".mif", ".odt",  ".mx3",  ".bib",  ".cfg", ".meta"};
  const std::string name = plain_name(file.filename());
  return !name.ends_with('~') && !name.starts_with("readme") && !name.starts_with("license") &&
         std::none_of(kOthers.begin(), kOthers.end(),
                      [&](const char* suffix) { return name.ends_with(suffix); });
}

// What mumax3, OOMMF, Spirit and a job's scheduler leave beside OVF files.
bool is_log_or_table(const fs::path& file) {
  const std::string name = file.filename();
  const std::string extension = file.extension();
  return name == "log.txt" || name == "table.txt" || name == "gui" || extension == ".restart" ||
         extension == ".errors" || name.starts_with("slurm-") ||
         (extension == ".txt" && (name.starts_with("Log") || name.ends_with("Log.txt") ||
                                  name.find("Energ") != std::string::npos));
}

void keep_fields_of_a_simulation(std::vector<fs::path>& files) {
  if (std::ranges::none_of(files, is_ovf)) return;
  std::erase_if(files, is_log_or_table);
  std::vector<fs::path> kept = files;
  std::erase_if(kept, [](const fs::path& file) {
    return is_ovf(file) && fs::is_regular_file(file) && holds_another_quantity(file);
  });
  if (std::ranges::any_of(kept, is_ovf)) files = std::move(kept);
}

bool in_natural_order(const fs::path& a, const fs::path& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace

std::vector<fs::path> input_files(const fs::path& path, std::vector<fs::path>* passed_over) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> all;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const bool is_hidden = entry.path().filename().native().starts_with('.');
    if (!entry.is_directory() && !is_hidden) all.push_back(entry.path());
  }
  if (error) fail_to_read(path, error.value());
  if (fs::exists(path / ".zarray") || fs::exists(path / ".zgroup") ||
      fs::exists(path / "zarr.json")) {
    throw InputError(path.string() + " is a Zarr store; save the array with numpy.save");
  }
  std::ranges::sort(all, in_natural_order);
  std::vector<fs::path> files;
  std::ranges::copy_if(all, std::back_inserter(files), may_hold_data);
  std::erase_if(files, holds_only_answers);
  keep_fields_of_a_simulation(files);
  if (files.empty()) throw InputError(path.string() + " is a folder with no data files in it");
  if (passed_over != nullptr) {
    std::ranges::set_difference(all, files, std::back_inserter(*passed_over), in_natural_order);
  }
  return files;
}

FormatReader* reader_for(const fs::path& file, std::string_view start) {
  const Format* format = format_of(file, start);
  return format != nullptr ? format->read : table_numbers;
}

NumberArray open_numbers(const fs::path& file, const Reading& reading) {
  std::error_code error;
  if (fs::is_other(file, error)) {
    throw InputError(file.string() + " is a pipe or a device; save the data as a file first");
  }
  const std::string start = first_bytes(file, 1 << 14);
  const Format* format = format_of(file, start);
  if (format == nullptr) {
    const std::string ports = plain_name(file.extension());  // ".s2p"
    const bool is_named = ports.size() > 3 && ports.find_first_of("syzhg") == 1 &&
                          ports.find_first_not_of("0123456789", 2) == ports.size() - 1 &&
                          ports.ends_with('p');
    return (is_named || is_touchstone(start) ? touchstone_numbers : table_numbers)(file, reading);
  }
  if (format->read != nullptr && reading.columns.empty()) return format->read(file, reading);
  throw InputError(
      fmt::format("{} is {}; {}", file.string(), format->name,
                  format->read ? "--columns picks columns of a text table" : format->advice));
}

}  // namespace winding
