#include "host/engines/fused/fused_engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/core/errors.hpp"
#include "host/core/profile_range.hpp"
#include "host/engines/fused/trainer.hpp"

namespace winding::fused {
namespace {

class FusedEngine : public GpuEngine {
 public:
  explicit FusedEngine(const EngineOptions& options) : GpuEngine(options) {
    if (properties().major < 9) {
      throw RunError(fmt::format("it needs compute capability 9.0 or later, and the {} has {}.{}",
                                 properties().name, properties().major, properties().minor));
    }
  }

  [[nodiscard]] std::string name() const override { return "fused"; }

  [[nodiscard]] std::optional<std::string> refusal(const Plan& plan) const override {
    const std::optional<Model> model = model_of(plan);
    if (!model) return "it has kernels only for the layers of the paper's autoencoder and probe";
    const auto limit = static_cast<std::int64_t>(properties().sharedMemPerBlockOptin);
    // The first two bounds keep a layout's offsets within an int.
    const bool small_enough =
        plan.parameter_count() * sizeof(float) <=
            kLargestCluster * static_cast<std::size_t>(limit) &&
        std::all_of(plan.layers.begin(), plan.layers.end(),
                    [&](const Layer& layer) { return layer.in.size() <= limit; }) &&
        fits(*this, Task::narrow_tiles, model->dims) && fits(*this, Task::encode, model->dims) &&
        fits(*this, Task::narrow_decode, model->dims);
    if (small_enough) return std::nullopt;
    return fmt::format("this model does not fit the shared memory of {} blocks of {} KB",
                       kLargestCluster, limit >> 10);
  }

  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    const ProfileRange range("fused forward pass");
    stream().enter();
    const Dims dims = accepted(plan).dims;
    const Task decode =
        fits(*this, Task::wide_decode, dims) ? Task::wide_decode : Task::narrow_decode;
    const Inference inference(*this, decode, dims, plan.lowest_charge);
    std::vector<float> packed;
    Shards(inference.last().layout, inference.last().kernel.form.cluster).pack(weights, packed);
    const DeviceBuffer<float> shards(stream(), packed);
    DeviceBuffer<float> outputs(stream(), data.count * plan.output().size());
    inference.write_outputs(shards.data(), data, outputs.data());
    return {plan.output(), data.count, std::move(outputs).share(), data.charges};
  }

  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override {
    const Model model = accepted(job.plan);
    if (model.dims.hidden == 0) throw RunError("the fused engine cannot train an encoder alone");
    stream().enter();
    return std::make_unique<FusedTrainer>(*this, job, model, state);
  }

  void run_together(std::span<Leg> legs) override { FusedTrainer::run_together(*this, legs); }

 private:
  [[nodiscard]] Model accepted(const Plan& plan) const {
    if (const auto reason = refusal(plan)) throw RunError("the fused engine refuses: " + *reason);
    return *model_of(plan);
  }
};

}  // namespace
}  // namespace winding::fused

std::unique_ptr<winding::Engine> winding::make_fused_engine(const EngineOptions& options) {
  return std::make_unique<fused::FusedEngine>(options);
}
