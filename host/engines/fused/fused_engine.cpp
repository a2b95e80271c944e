// The engine that takes a step in a few kernels of its own, with no library calls.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/engines/fused/cluster/cluster_path.hpp"
#include "host/engines/fused/general/general_path.hpp"
#include "host/engines/registry.hpp"
#include "winding/errors.hpp"

namespace winding::fused {
namespace {

#ifdef WINDING_HAS_CLUSTERS
constexpr bool kBuildHasClusters = true;
#else
constexpr bool kBuildHasClusters = false;
#endif

// Each takes the general path, whatever the plan.
constexpr std::array kVariants{"general", general::kByLayer, general::kNoGraph};

class FusedEngine final : public GpuEngine {
 public:
  explicit FusedEngine(const EngineOptions& options) : GpuEngine(options) {
    const cudaDeviceProp& gpu = properties();
    if (10 * gpu.major + gpu.minor < 75) {
      throw RunError(fmt::format("it needs compute capability 7.5 or later, and the {} has {}.{}",
                                 gpu.name, gpu.major, gpu.minor));
    }
    if (!variant().empty() && std::count(kVariants.begin(), kVariants.end(), variant()) == 0) {
      throw InputError("the fused engine has no variant '" + variant() + "'");
    }
  }

  [[nodiscard]] std::string name() const override { return "fused"; }

  [[nodiscard]] std::optional<std::string> refusal(const Plan& plan) const override {
    if (auto reason = GpuEngine::refusal(plan)) return reason;
    return general::refusal_of(general::lower(plan, general::Goal::outputs));
  }

  [[nodiscard]] std::int64_t most_batch(const Plan& plan) const override {
    if (takes_clusters(plan)) return GpuEngine::most_batch(plan);
    const general::Lowered lowered = general::lower(plan, general::Goal::step);
    if (general::refusal_of(lowered)) return 0;
    const int row = general::schedule(lowered, 1, *this).global.row;  // the same at any batch
    return general::kMostRowChunks / std::max(row, 1) / lowered.views;
  }

  [[nodiscard]] std::vector<std::string> variants(const Plan& plan) const override {
    // Without clusters, the first is its own choice.
    return {kVariants.begin() + (takes_clusters(plan) ? 0 : 1), kVariants.end()};
  }

  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    const auto call = stream().enter("fused forward pass");
    if (const auto reason = GpuEngine::refusal(plan)) throw InputError(*reason);
    if constexpr (kBuildHasClusters) {
      if (takes_clusters(plan)) return cluster::apply(*this, plan, weights, data);
    }
    const Network& network = network_for(plan, weights);
    DeviceBuffer<float> outputs(stream(), data.count * plan.output().size());
    network.program.enqueue(
        stream(), {.outputs = outputs.data(), .weights = general::as_chunks(network.packed)}, data,
        plan.output().size());
    stream().wait("applying a model");
    return {plan.output(), data.count, std::move(outputs).share(), data.charges};
  }

  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override {
    if (const auto reason = refusal_at(job.plan, job.batches().size)) throw InputError(*reason);
    stream().enter();
    if constexpr (kBuildHasClusters) {
      if (takes_clusters(job.plan))
        return std::make_unique<cluster::ClusterTrainer>(*this, job, state);
    }
    return std::make_unique<general::GeneralTrainer>(*this, job, state);
  }

  void run_together(std::span<StepRequest> requests) override {
    FusedTrainer::run_together(*this, requests);
  }

 private:
  struct Network {
    Plan plan;
    std::vector<float> weights;
    general::Program program;
    DeviceBuffer<float> packed;
  };

  [[nodiscard]] bool takes_clusters(const Plan& plan) const {
    if constexpr (kBuildHasClusters) return variant().empty() && cluster::serves(*this, plan);
    return false;
  }

  // The latest two stay on the device, since a smoother applies two many times in turn.
  const Network& network_for(const Plan& plan, std::span<const float> weights) {
    for (const Network& kept : networks_) {
      if (kept.plan == plan && std::ranges::equal(weights, kept.weights)) return kept;
    }
    if (networks_.size() == 2) networks_.erase(networks_.begin());
    general::Program program(*this, plan, general::Goal::outputs);
    DeviceBuffer<float> packed(stream(), program.parameters().map().pack({weights}));
    return networks_.emplace_back(
        Network{plan, {weights.begin(), weights.end()}, std::move(program), std::move(packed)});
  }

  std::vector<Network> networks_;  // the newest last
};

}  // namespace
}  // namespace winding::fused

std::unique_ptr<winding::Engine> winding::make_fused_engine(const EngineOptions& options) {
  return std::make_unique<fused::FusedEngine>(options);
}
