// An array in device memory, allocated, copied and freed in the order of one stream.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "host/engines/gpu/stream.hpp"

namespace winding {

template <class T>
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  // Not initialised. Another stream may use it once this one has been waited for.
  DeviceBuffer(Stream& stream, std::size_t size)
      : memory_(static_cast<T*>(stream.allocate(size * sizeof(T))), {stream.shared_from_this()}),
        size_(size) {}
  DeviceBuffer(Stream& stream, std::span<const T> values) : DeviceBuffer(stream, values.size()) {
    upload(values);
  }

  // Aligned to 256 bytes; null if empty.
  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_ ? size_ : 0; }

  // Enqueued, and not waited for.
  void zero() {
    if (size() == 0) return;
    check(cudaMemsetAsync(data(), 0, size_ * sizeof(T), stream().get()), "clearing memory");
  }
  // To the start of the buffer.
  void upload(std::span<const T> values) { stream().to_device(data(), values); }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size());
    if (size() > 0) stream().to_host(std::span(values), data());
    return values;
  }
  // Hands the memory over, as to a Dataset.
  [[nodiscard]] std::shared_ptr<const T> share() && { return std::move(memory_); }

 private:
  struct Release {
    std::shared_ptr<Stream> stream;
    void operator()(T* memory) const { stream->release(memory); }
  };

  [[nodiscard]] Stream& stream() const { return *memory_.get_deleter().stream; }

  std::unique_ptr<T, Release> memory_;
  std::size_t size_ = 0;
};

}  // namespace winding
