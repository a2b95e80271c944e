// Keeps a block of fields in a GPU's memory through all its passes. Only tallies come back.
#include "host/engines/gpu/device_buffer.hpp"
#include "host/fields/processor.hpp"
#include "kernels/cuda/planes.hpp"

namespace winding {
namespace {

class GpuProcessor final : public FieldProcessor {
 public:
  explicit GpuProcessor(int device) : stream_(std::make_shared<Stream>(device)) {
    stream_->enter();
    zero_ = DeviceBuffer<float>(*stream_, 1);
    zero_.zero();
  }

  Memory allocate(std::int64_t floats) override {
    return std::const_pointer_cast<float>(DeviceBuffer<float>(*stream_, floats).share());
  }
  Memory lend(std::span<float> values) override {
    return std::const_pointer_cast<float>(DeviceBuffer<float>(*stream_, values).share());
  }
  void fetch(std::span<float> target, const float* values) override {
    stream_->to_host(target, values);
  }

  void run(const Pass& pass) override {
    const auto floats =
        static_cast<std::size_t>(pass.work_channels() * pass.count * pass.lattice.sites());
    if (work_.size() < floats) work_ = DeviceBuffer<float>(*stream_, floats);
    check(run_pass(stream_->get(), pass, zero_.data(), floats > 0 ? work_.data() : nullptr),
          "smoothing");
  }

  std::vector<Tally> tally(const Lattice& lattice, std::int64_t count, const float* fields,
                           float* density) override {
    const auto size = static_cast<std::size_t>(count * ceil_div(lattice.sites(), kTallySites));
    if (parts_.size() != size) parts_ = DeviceBuffer<Tally>(*stream_, size);
    check(
        tally_fields(stream_->get(), lattice, count, fields, zero_.data(), density, parts_.data()),
        "finding the charges");
    return parts_.download();
  }

 private:
  std::shared_ptr<Stream> stream_;
  DeviceBuffer<float> zero_;
  DeviceBuffer<float> work_;
  DeviceBuffer<Tally> parts_;
};

}  // namespace

FieldWorkers gpu_workers(const std::string& engine, int device) {
  return {engine, [device](int /*threads*/) { return std::make_unique<GpuProcessor>(device); }, 1,
          1 << 25};
}

}  // namespace winding
