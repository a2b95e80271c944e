// A stream and the memory in it. It counts the bytes that it copies to and from the host.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "host/nn/engine.hpp"
#include "host/system/profile_range.hpp"
#include "kernels/cuda/check.hpp"

namespace winding {

// A non-blocking stream on one device. Create it with std::make_shared: its buffers keep it alive.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(int device) : device_(device) {
    enter();
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
  }

  // Here and in release(), a status can only repeat a failure that has been thrown already.
  ~Stream() {
    cudaSetDevice(device_);
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }

  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Makes its device this thread's. Each call into an engine or a trainer starts with this.
  void enter() const { check(cudaSetDevice(device_), "selecting the device"); }
  // The same, and names the call for a profiler until the result goes out of scope.
  [[nodiscard]] ProfileRange enter(const char* call) const {
    enter();
    return ProfileRange(call);
  }
  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] cudaStream_t get() const { return stream_; }
  // A kernel's failure comes to light here.
  void wait(std::string_view doing) const { check(cudaStreamSynchronize(stream_), doing); }

  // Both are in stream order, so neither stalls the other streams of the device.
  [[nodiscard]] void* allocate(std::size_t bytes) const {
    void* memory = nullptr;
    const cudaError_t status = bytes > 0 ? cudaMallocAsync(&memory, bytes, stream_) : cudaSuccess;
    if (status != cudaSuccess) {
      check(status, fmt::format("allocating {} bytes ({:.1f} MB) on device {}", bytes,
                                static_cast<double>(bytes) / 1e6, device_));
    }
    return memory;
  }

  void release(void* memory) const noexcept {
    if (memory != nullptr) cudaFreeAsync(memory, stream_);
  }

  // Enqueued, and not waited for.
  template <class T>
  void zero(T* values, std::size_t count) const {
    if (count > 0) check(cudaMemsetAsync(values, 0, count * sizeof(T), stream_), "clearing memory");
  }
  // Both copies have finished on return.
  template <class T>
  void to_device(T* target, std::span<const T> values) {
    copy(target, values.data(), values.size_bytes(), cudaMemcpyHostToDevice);
  }
  template <class T>
  void to_host(std::span<T> target, const T* values) {
    copy(target.data(), values, target.size_bytes(), cudaMemcpyDeviceToHost);
  }
  [[nodiscard]] Traffic traffic() const { return traffic_; }

 private:
  void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
    if (bytes == 0) return;
    const bool inward = kind == cudaMemcpyHostToDevice;
    const char* doing = inward ? "copying to the device" : "reading results from the device";
    check(cudaMemcpyAsync(target, source, bytes, kind, stream_), doing);
    wait(doing);
    (inward ? traffic_.to_device : traffic_.to_host) += static_cast<std::int64_t>(bytes);
  }

  int device_;
  cudaStream_t stream_ = nullptr;
  Traffic traffic_;
};

// An array in device memory, allocated, copied and freed in the order of one stream.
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

  // To at least `size`. Its values may be lost.
  void grow(Stream& stream, std::size_t size) {
    if (size <= this->size()) return;
    memory_.reset();
    *this = {stream, size};
  }
  void zero() {
    if (memory_) stream().zero(data(), size_);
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
