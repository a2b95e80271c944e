// The engine that runs any plan on the GPU, with cuDNN, cuBLAS and a CUDA graph for each step.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "host/engines/cudnn/network.hpp"
#include "host/engines/gpu/gpu_engine.hpp"
#include "host/engines/gpu/graph.hpp"
#include "host/engines/registry.hpp"
#include "host/system/profile_range.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::int64_t kMostElements = std::numeric_limits<int>::max();  // in a tensor of cuDNN's

// The rows that go through a plan at a time outside training, which bounds the memory that it
// takes.
int chunk_rows(const Plan& plan, Tactics tactics, std::int64_t count) {
  constexpr std::int64_t kFloats = 1 << 25;
  constexpr std::int64_t kMostRows = 8192;
  const std::int64_t rows = std::min({kFloats / row_floats(plan, tactics).total, kMostRows, count});
  return static_cast<int>(std::max<std::int64_t>(rows, 1));
}

constexpr const char* kNoStrips = "no-strips";
constexpr const char* kNoParts = "no-parts";

class CudnnEngine final : public GpuEngine {
 public:
  explicit CudnnEngine(const EngineOptions& options)
      : GpuEngine(options),
        tactics_{.strips = options.variant != kNoStrips, .parts = options.variant != kNoParts},
        vendor_(stream()) {}

  [[nodiscard]] std::string name() const override { return "cudnn"; }

  [[nodiscard]] std::optional<std::string> refusal(const Plan& plan) const override {
    if (auto reason = GpuEngine::refusal(plan)) return reason;
    const RowFloats floats = row_floats(plan, tactics_);
    const std::int64_t largest = std::max(floats.largest, floats.weights);
    if (largest <= kMostElements) return std::nullopt;
    return fmt::format("a layer needs a tensor of {} values, and cuDNN allows {}", largest,
                       kMostElements);
  }

  [[nodiscard]] std::int64_t most_batch(const Plan& plan) const override {
    return kMostElements / row_floats(plan, tactics_).largest;
  }

  [[nodiscard]] std::vector<std::string> variants(const Plan& plan) const override {
    if (plan.place_of(LayerKind::convolution) == plan.layers.size()) return {};
    const auto has_strips = [](const WeightMatrix& matrix) { return matrix.x.strip > 1; };
    if (std::ranges::none_of(matrices_of(plan, {}), has_strips)) return {kNoParts};
    return {kNoParts, kNoStrips};
  }

  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    const auto call = stream().enter("apply");
    if (const auto reason = refusal(plan)) throw InputError(*reason);
    const std::int64_t size = plan.output().size();
    const DeviceBuffer<float> parameters(stream(), parameter_map(plan, tactics_).pack({weights}));
    DeviceBuffer<float> outputs(stream(), data.count * size);
    for_each_chunk(plan, parameters.data(), data, [&](Network& network, std::int64_t first) {
      check(cudaMemcpyAsync(outputs.data() + first * size, network.forward(),
                            network.rows() * size * sizeof(float), cudaMemcpyDeviceToDevice,
                            stream().get()),
            "applying a model");
    });
    stream().wait("applying a model");
    return {plan.output(), data.count, std::move(outputs).share(), data.charges};
  }

  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override;

  [[nodiscard]] Tactics tactics() const { return tactics_; }
  [[nodiscard]] const Vendor& vendor() const { return vendor_; }

  // Calls use(network, first) with each chunk of the data loaded, from the sample `first` on.
  template <class Use>
  void for_each_chunk(const Plan& plan, const float* weights, const Dataset& data, Use use) {
    const Feed feed = Source{.stored = data}.feed(0);
    const int most = chunk_rows(plan, tactics_, data.count);
    std::optional<Network> network;
    for (std::int64_t first = 0; first < data.count; first += most) {
      const auto rows = static_cast<int>(std::min<std::int64_t>(most, data.count - first));
      if (!network || network->rows() != rows) {
        network.emplace(stream(), vendor_, plan, tactics_, weights, rows, std::nullopt);
      }
      network->load(feed, {.first = first, .shuffled = false});
      use(*network, first);
    }
  }

 private:
  Tactics tactics_;
  Vendor vendor_;
};

class CudnnTrainer final : public Trainer {
 public:
  CudnnTrainer(CudnnEngine& engine, Job job, const TrainerState& state)
      : engine_(engine),
        stream_(engine.stream()),
        job_(std::move(job)),
        map_(parameter_map(job_.plan, engine.tactics())),
        step_(state.step),
        clock_(stream_, std::vector<StepClock>{{state.step}}),
        weights_(stream_, map_.pack({state.weights})),
        mean_(stream_, state.mean),
        square_(stream_, state.square),
        losses_(stream_, job_.batches().size) {
    if (std::min(mean_.size(), square_.size()) < job_.plan.parameter_count()) {
      throw InputError("there are fewer moments than the model has parameters");
    }
    set_clock(stream_.get(), learner());
    stream_.wait("starting to train");
  }

  double run(std::int64_t steps) override {
    const auto call = stream_.enter("steps");
    const Batches batches = job_.batches();
    losses_.zero();
    for (const std::int64_t end = step_ + steps; step_ < end; ++step_) {
      Form& form = form_for(batches.rows(step_));
      // A graph would hide each layer's range from the profiler.
      engine_.profiling() ? take_step(*form.network) : form.graph->launch();
      launches_ += form.graph->kernels();
    }
    stream_.wait("training");
    return engine_.sum(losses_);
  }

  double evaluate(const Dataset& data) override {
    const auto call = stream_.enter("evaluate");
    if (job_.plan.loss == Loss::mirrored_pair) return evaluate_pairs(data);
    DeviceBuffer<double> totals(stream_, chunk_rows(job_.plan, engine_.tactics(), data.count));
    totals.zero();
    engine_.for_each_chunk(job_.plan, weights_.data(), data,
                           [&](Network& network, std::int64_t /*first*/) {
                             network.forward();
                             network.add_losses(totals.data());
                           });
    return engine_.sum(totals) / static_cast<double>(data.count);
  }

  TrainerState state() override {
    stream_.enter();
    return {step_, map_.unpack(weights_.download()), mean_.download(), square_.download()};
  }

  [[nodiscard]] std::int64_t launches() const override { return launches_; }

 private:
  // The step for one number of rows: a whole batch, or an epoch's short last one.
  struct Form {
    std::unique_ptr<Network> network;
    std::optional<Graph> graph;
  };

  // The data are one batch, so the loss waits for the outputs of every chunk.
  double evaluate_pairs(const Dataset& data) {
    const Dataset outputs = engine_.apply(job_.plan, map_.unpack(weights_.download()), data);
    const auto rows = static_cast<int>(data.count);
    DeviceBuffer<float> ignored(stream_, data.count * outputs.shape.size());
    DeviceBuffer<double> totals(stream_, rows);
    totals.zero();
    take_loss(stream_.get(), Loss::mirrored_pair,
              {rows, outputs.shape.size(), outputs.values.get(), ignored.data(), totals.data()});
    return engine_.sum(totals) / rows;
  }

  // The present step must have this many rows.
  Form& form_for(int rows) {
    if (const auto found = forms_.find(rows); found != forms_.end()) return found->second;
    const ProfileRange range("capture");
    const MaskKey masks{job_.seed, &clock_.data()->step};
    Form form{std::make_unique<Network>(stream_, engine_.vendor(), job_.plan, engine_.tactics(),
                                        weights_.data(), rows, masks)};
    // The libraries set themselves up at a first call, in ways that a capture may not allow.
    DeviceBuffer<double> ignored(stream_, rows);
    ignored.zero();
    find_gradient(*form.network, ignored.data());
    stream_.wait("preparing a step");
    form.graph.emplace(stream_, [&] { take_step(*form.network); });
    return forms_.emplace(rows, std::move(form)).first->second;
  }

  void find_gradient(Network& network, double* losses) {
    network.load(job_.source.feed(job_.seed),
                 {.step = &clock_.data()->step, .batches = job_.batches()});
    network.forward();
    network.add_losses(losses);
    network.backward();
  }

  void take_step(Network& network) {
    find_gradient(network, losses_.data());
    const ProfileRange range("update");
    update_weights(stream_.get(), learner(), network.gradient());
  }

  [[nodiscard]] Learner learner() const {
    return {job_.optimizer, clock_.data(), weights_.data(), mean_.data(), square_.data()};
  }

  CudnnEngine& engine_;
  Stream& stream_;
  Job job_;
  ParameterMap map_;
  std::int64_t step_;
  std::int64_t launches_ = 0;
  DeviceBuffer<StepClock> clock_;
  DeviceBuffer<float> weights_;
  DeviceBuffer<float> mean_;
  DeviceBuffer<float> square_;
  DeviceBuffer<double> losses_;  // of each row of the batch, summed over a run's steps
  std::map<int, Form> forms_;
};

std::unique_ptr<Trainer> CudnnEngine::open(const Job& job, const TrainerState& state) {
  if (const auto reason = refusal_at(job.plan, job.batches().size)) throw InputError(*reason);
  stream().enter();
  return std::make_unique<CudnnTrainer>(*this, job, state);
}

}  // namespace

std::unique_ptr<Engine> make_cudnn_engine(const EngineOptions& options) {
  return std::make_unique<CudnnEngine>(options);
}

}  // namespace winding
