// Keeps a block of fields in a GPU's memory through all its passes. Only tallies come back.
#include "host/engines/gpu/stream.hpp"
#include "host/lattice/kernel_processor.hpp"
#include "host/lattice/totals.hpp"
#include "kernels/cuda/planes.hpp"

namespace winding {
namespace {

class GpuProcessor final : public KernelProcessor {
 public:
  explicit GpuProcessor(int device)
      : stream_(std::make_shared<Stream>(device)), zero_(*stream_, 1) {
    zero_.zero();
  }

  void run(const Pass& pass) override {
    const auto floats =
        static_cast<std::size_t>(PassChannels(pass).work * pass.count * pass.lattice.sites());
    work_.grow(*stream_, floats);
    run_pass(stream_->get(), pass, zero_.data(), floats > 0 ? work_.data() : nullptr);
  }

  void map(const maps::Map& map) override { run_map(stream_->get(), map); }
  void finish() override { stream_->wait("smoothing"); }

 private:
  using Bytes = DeviceBuffer<std::byte>;

  std::vector<Tally> tally(const Lattice& lattice, std::int64_t count, const float* fields,
                           float* density) override {
    const std::int64_t each = ceil_div(lattice.sites(), kTallySites);
    const DeviceBuffer<Tally> parts(*stream_, count * each);
    tally_fields(stream_->get(), lattice, count, fields, zero_.data(), density, parts.data());
    if (each == 1) return parts.download();
    return fetched_totals(*this, maps::Stored<Tally>{parts.data()}, count, each);
  }

  std::vector<Verdict> own_verdicts(const Lattice& lattice, std::int64_t count,
                                    const float* fields) override {
    const DeviceBuffer<std::uint32_t> scratch(*stream_, count * (lattice.sites() + 2));
    const DeviceBuffer<Verdict> found(*stream_, count);
    find_own_verdicts(stream_->get(), lattice, count, fields, scratch.data(), found.data());
    return found.download();
  }

  std::shared_ptr<void> allocate_bytes(std::size_t bytes) override {
    return std::const_pointer_cast<std::byte>(Bytes(*stream_, bytes).share());
  }
  std::shared_ptr<void> lend_bytes(std::span<const std::byte> bytes) override {
    return std::const_pointer_cast<std::byte>(Bytes(*stream_, bytes).share());
  }
  void fetch_bytes(std::span<std::byte> target, const void* bytes) override {
    stream_->to_host(target, static_cast<const std::byte*>(bytes));
  }

  std::shared_ptr<Stream> stream_;
  DeviceBuffer<float> zero_;
  DeviceBuffer<float> work_;
};

}  // namespace

FieldWorkers gpu_workers(const std::string& engine, int threads, int device) {
  return {.engine = engine,
          .make = [device](int /*share*/) { return std::make_unique<GpuProcessor>(device); },
          .block_bytes = 1 << 25,
          .reading_threads = std::min(threads, 3),
          .batch_bytes = 1 << 24};
}

}  // namespace winding
