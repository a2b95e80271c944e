// Verdicts on the GPU: a batch goes up, and 24 bytes a field come back.
#include "host/charge/judge.hpp"
#include "host/engines/gpu/device_buffer.hpp"
#include "kernels/cuda/ring_verdicts.hpp"

namespace winding {

Judge gpu_judge(int device) {
  return [stream = std::make_shared<Stream>(device)](const FieldBatch& batch,
                                                     std::span<Verdict> verdicts) {
    stream->enter();
    const int sites = batch.fields.shape.width;
    const DeviceBuffer<float> rings(*stream, batch.values);
    const DeviceBuffer<FixedPhase> phases(*stream, verdicts.size() * (sites + 2));
    const DeviceBuffer<Verdict> found(*stream, verdicts.size());
    check(judge_rings(stream->get(), rings.data(), batch.fields.count, sites, batch.fields.open,
                      phases.data(), found.data()),
          "finding the charges");
    stream->to_host(verdicts, found.data());
  };
}

}  // namespace winding
