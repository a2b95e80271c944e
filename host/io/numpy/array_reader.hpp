// Reads the arrays of a .npz file, or the one array of a .npy file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "host/io/files.hpp"
#include "host/io/numpy/npy_values.hpp"

struct zip;

namespace winding {

// Throws InputError.
ByteStream file_stream(const fs::path& path);

template <typename Number>
struct StoredArray {
  Dimensions shape;
  std::vector<Number> values;  // in C order
};

// Every fault in the file is an InputError that names the file and the array. An archive's arrays
// are checked against their CRC-32 as they are read.
class ArrayReader {
 public:
  explicit ArrayReader(fs::path path);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] std::int64_t file_bytes() const { return file_bytes_; }
  // A .npy file's array has the empty name.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const;
  // "model.npz, array conv1.bias", to open a message.
  [[nodiscard]] std::string place_of(const std::string& name) const;

  [[nodiscard]] NpyHeader header(const std::string& name) const;
  // For reading in pieces. It may outlive this reader.
  [[nodiscard]] NpyValues values(const std::string& name) const;
  // Converts any real numbers. Number is float, double or std::int64_t.
  template <typename Number>
  [[nodiscard]] StoredArray<Number> read(const std::string& name) const;
  // Refuses any other shape.
  template <typename Number>
  [[nodiscard]] std::vector<Number> read(const std::string& name, const Dimensions& shape) const;
  [[nodiscard]] std::string read_text(const std::string& name) const;  // ASCII
  // Refuses a file whose array `format_version` is above `newest`.
  void check_version(std::int64_t newest) const;

 private:
  [[nodiscard]] ByteStream open(const std::string& name) const;

  fs::path path_;
  std::int64_t file_bytes_ = 0;
  std::shared_ptr<zip> archive_;  // null for a .npy file
  NpyHeader lone_header_;         // of a .npy file
};

}  // namespace winding
