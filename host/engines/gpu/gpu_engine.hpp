// What the GPU engines share: a stream, and datasets in device memory.
#pragma once

#include "host/engines/gpu/stream.hpp"
#include "host/nn/engine.hpp"
#include "kernels/cuda/datasets.hpp"

namespace winding {

// Throws RunError, with the cause, if there is no such GPU.
cudaDeviceProp device_properties(int device);

class GpuEngine : public Engine {
 public:
  // Throws RunError if there is no such GPU.
  explicit GpuEngine(const EngineOptions& options);

  // The kernels know two axes, and take Shape::lines() as the first.
  [[nodiscard]] std::optional<std::string> refusal(const Plan& plan) const override;
  [[nodiscard]] std::int64_t free_memory() const override;
  [[nodiscard]] Traffic traffic() const override { return stream_->traffic(); }
  void set_profiling(bool on) noexcept override;

  Dataset draw(const Source& source, std::uint64_t seed) override;
  Dataset upload(Samples samples) override;
  Samples download(const Dataset& data) override;
  Moments moments(const Dataset& data) override;
  Dataset scaled(const Dataset& data, const Scaling& scaling) override;
  std::vector<std::int64_t> rank_counts(const Dataset& scores, int lowest_charge) override;

  // The rest is for subclasses and their trainers, which first call stream().enter().
  [[nodiscard]] Stream& stream() const { return *stream_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  [[nodiscard]] const std::string& variant() const { return variant_; }
  [[nodiscard]] bool profiling() const { return profiling_; }

  // Adds up the values in a fixed order, and waits for the result.
  [[nodiscard]] double sum(const DeviceBuffer<double>& values) const;

 private:
  cudaDeviceProp properties_;
  std::shared_ptr<Stream> stream_;
  std::string variant_;
  bool profiling_ = false;
};

}  // namespace winding
