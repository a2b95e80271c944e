#include "host/io/numpy/array_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <fstream>
#include <type_traits>
#include <utility>

#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::string_view kEntrySuffix = ".npy";

ByteStream entry_stream(const std::shared_ptr<zip_t>& owner, const std::string& entry,
                        std::int64_t archive_bytes, const std::string& source) {
  zip_t* archive = owner.get();
  constexpr zip_uint64_t kBestDeflation = 1032;
  const auto damaged = [source](const std::string& cause) {
    return InputError(source + " is damaged: " + cause);
  };
  zip_stat_t facts;
  zip_file_t* opened = zip_fopen(archive, entry.c_str(), 0);
  if (opened == nullptr) throw damaged(zip_strerror(archive));
  const std::shared_ptr<zip_file_t> file(opened, [owner](zip_file_t* done) { zip_fclose(done); });
  if (zip_stat(archive, entry.c_str(), 0, &facts) != 0) throw damaged(zip_strerror(archive));
  if (facts.comp_size > static_cast<zip_uint64_t>(archive_bytes) ||
      facts.size > facts.comp_size * (facts.comp_method == ZIP_CM_STORE ? 1 : kBestDeflation)) {
    throw damaged("the archive claims more bytes than it holds");
  }
  const auto left = std::make_shared<zip_uint64_t>(facts.size);
  const auto read = [file, left, damaged](std::span<char> bytes) {
    bool whole = zip_fread(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
    *left -= bytes.size();
    // libzip compares the checksum when a read finds the end.
    if (char beyond = 0; whole && *left == 0) whole = zip_fread(file.get(), &beyond, 1) == 0;
    if (whole) return;
    const int code = zip_error_code_zip(zip_file_get_error(file.get()));
    throw damaged(code == ZIP_ER_OK    ? "its length is wrong"
                  : code == ZIP_ER_CRC ? "its checksum is wrong"
                                       : zip_file_strerror(file.get()));
  };
  return {read, static_cast<std::int64_t>(facts.size), source};
}

}  // namespace

ByteStream file_stream(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(path, error));
  if (error) fail_to_read(path, error.value());
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  const auto read = [file, path](std::span<char> bytes) {
    if (!file->read(bytes.data(), std::ssize(bytes))) fail_to_read(path, errno);
  };
  return {read, size, path.string(), [file](std::int64_t offset) { file->seekg(offset); }};
}

ArrayReader::ArrayReader(fs::path path) : path_(std::move(path)) {
  const ByteStream stream = file_stream(path_);
  file_bytes_ = stream.size;
  std::string start(2, '\0');
  if (file_bytes_ < std::ssize(start)) throw InputError(path_.string() + " is empty or truncated");
  stream.read(start);
  if (start != "PK") {
    stream.seek(0);
    lone_header_ = read_npy_header(stream);
    return;
  }
  zip_t* archive = zip_open(path_.c_str(), ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    throw InputError(path_.string() + " is truncated or damaged: its zip directory cannot be read");
  }
  archive_.reset(archive, zip_discard);
}

std::vector<std::string> ArrayReader::names() const {
  if (!archive_) return {""};
  std::vector<std::string> found;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* text = zip_get_name(archive_.get(), static_cast<zip_uint64_t>(i), 0);
    const std::string_view entry = text == nullptr ? "" : text;
    if (entry.ends_with(kEntrySuffix)) found.emplace_back(entry, 0, entry.rfind('.'));
  }
  return found;
}

bool ArrayReader::has(const std::string& name) const {
  if (!archive_) return name.empty();
  return zip_name_locate(archive_.get(), (name + std::string(kEntrySuffix)).c_str(), 0) >= 0;
}

std::string ArrayReader::place_of(const std::string& name) const {
  return name.empty() ? path_.string() : path_.string() + ", array " + name;
}

ByteStream ArrayReader::open(const std::string& name) const {
  if (!has(name)) {
    throw InputError(fmt::format(
        "{} has no array '{}'; it holds {}", path_.string(), name,
        archive_ ? fmt::format("[{}]", fmt::join(names(), ", ")) : "one array with no name"));
  }
  if (!archive_) return file_stream(path_);
  return entry_stream(archive_, name + std::string(kEntrySuffix), file_bytes_, place_of(name));
}

NpyHeader ArrayReader::header(const std::string& name) const {
  return !archive_ && name.empty() ? lone_header_ : read_npy_header(open(name));
}

NpyValues ArrayReader::values(const std::string& name) const {
  const ByteStream stream = open(name);
  return {stream, read_npy_header(stream)};
}

template <typename Number>
StoredArray<Number> ArrayReader::read(const std::string& name) const {
  const ByteStream stream = open(name);
  const NpyHeader found = read_npy_header(stream);
  const bool is_whole = found.kind == 'i' || found.kind == 'u';
  if (!is_whole && (found.kind != 'f' || std::is_integral_v<Number>)) {
    throw InputError(fmt::format("{} has type {}; expected {}", stream.source, found.type,
                                 std::is_integral_v<Number> ? "integers" : "real numbers"));
  }
  require_room(static_cast<double>(found.count) * sizeof(Number), stream.source);
  StoredArray<Number> array{found.shape,
                            std::vector<Number>(static_cast<std::size_t>(found.count))};
  NpyValues(stream, found).read<Number>(array.values);
  return array;
}

template <typename Number>
std::vector<Number> ArrayReader::read(const std::string& name, const Dimensions& shape) const {
  if (const Dimensions found = header(name).shape; found != shape) {
    throw InputError(fmt::format("{} has shape {}; expected {}", place_of(name),
                                 dimensions_text(found), dimensions_text(shape)));
  }
  return read<Number>(name).values;
}

std::string ArrayReader::read_text(const std::string& name) const {
  const ByteStream stream = open(name);
  const NpyHeader found = read_npy_header(stream);
  if (found.count != 1 || (found.kind != 'U' && found.kind != 'S')) {
    throw InputError(stream.source + " is not one piece of text");
  }
  require_room(static_cast<double>(found.item_bytes), stream.source);
  std::string text(static_cast<std::size_t>(found.item_bytes), '\0');
  stream.read(text);
  std::erase(text, '\0');  // ASCII in UTF-32 is one byte among three zeros
  return text;
}

void ArrayReader::check_version(std::int64_t newest) const {
  const StoredArray<std::int64_t> version = read<std::int64_t>("format_version");
  check_format_version(version.values.size() == 1 ? version.values[0] : 0, newest, path_.string());
}

template StoredArray<float> ArrayReader::read(const std::string&) const;
template StoredArray<double> ArrayReader::read(const std::string&) const;
template StoredArray<std::int64_t> ArrayReader::read(const std::string&) const;
template std::vector<float> ArrayReader::read(const std::string&, const Dimensions&) const;
template std::vector<double> ArrayReader::read(const std::string&, const Dimensions&) const;
template std::vector<std::int64_t> ArrayReader::read(const std::string&, const Dimensions&) const;

}  // namespace winding
