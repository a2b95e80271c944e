// The second layer of reading a user's file: arrays of numbers become fields, a batch at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "host/io/formats.hpp"
#include "host/sources/decoder.hpp"

namespace winding {

struct InputFile {
  fs::path path;           // empty for an array in the caller's memory
  std::string place;       // opens a message
  std::int64_t first = 0;  // the number of its first field in the whole input
  FieldSet fields;
  std::vector<double> labels;  // (count) if they were asked for and the file has them, or empty

  [[nodiscard]] std::string name() const { return path.empty() ? place : path.string(); }
};

// In the order given, with each folder's data files in its place.
Paths files_of(const Paths& inputs, Paths* passed_over = nullptr);

// "200 rings of 128 sites, read as angles in degrees"
std::string input_summary(const std::vector<InputFile>& files);

// Throws InputError, saying that `purpose` needs it, unless all the files' fields are alike.
void require_alike(const std::vector<InputFile>& files, const std::string& purpose);

// Leaves new numbers unset, so that the threads that fill them are the first to touch their pages.
template <typename T>
struct UnsetAllocator : std::allocator<T> {
  template <typename U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
};

template <typename T>
using LargeVector = std::vector<T, UnsetAllocator<T>>;

// Consecutive fields of one file. Pass the same batch again, and its memory is used again.
struct FieldBatch {
  std::int64_t first = 0;  // in the whole input
  FieldSet fields;
  LargeVector<float> values;                                      // (count, shape)
  std::variant<LargeVector<float>, LargeVector<double>> numbers;  // as they were read
  std::vector<Gap> gaps;
};

// Streams an array, or one file after another, so that memory does not grow with their size.
class FieldReader {
 public:
  enum class Labels { unread, read };

  // Opens the first file. Every fault in the input is an InputError, here or from next(). An
  // array's numbers must outlive the reader.
  FieldReader(const Input& input, Reading reading, Labels labels = Labels::unread);

  // Returns false at the end. Threads may call it at once: they take turns to read, and decode
  // side by side. No answer stands until all is read, since a later batch may put a unit in doubt.
  bool next(FieldBatch& batch, std::int64_t wanted_bytes = 1 << 19);

  // Those opened so far. Not while another thread is in next().
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

 private:
  void open_next_file();
  void start(const fs::path& path, NumberArray array);

  Paths paths_;
  Reading reading_;
  Labels labels_;
  std::mutex mutex_;
  std::vector<InputFile> files_;
  NumberArray array_;  // of the last file
  std::shared_ptr<Decoder> decoder_;
  std::int64_t next_ = 0;
  bool failed_ = false;
};

}  // namespace winding
