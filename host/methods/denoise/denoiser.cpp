#include "host/methods/denoise/denoiser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/lattice/totals.hpp"
#include "host/methods/doubts.hpp"
#include "host/system/context.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

using Memory = FieldProcessor::Memory;

constexpr float kTrialShare = 0.2F;  // of the sites, hidden to compare the two networks on a field
constexpr float kCopyShare = 0.1F;   // hidden in the copies that measure a confidence
constexpr int kCopies = 5;

std::string kind_with(int channels) {
  if (channels <= 3) return channels == 2 ? "rings" : "o3 fields";
  return fmt::format("cpn fields of {} components", std::lround(std::sqrt(channels)));
}

void check_network(const Plan& plan) {
  const auto slides = [](const Layer& layer) {
    return layer.sums_neighbours() || layer.kind == LayerKind::relu ||
           (layer.kind == LayerKind::convolution && layer.window.stride == Extent{});
  };
  if (plan.loss != Loss::masked || plan.output().channels != plan.input.channels - 1 ||
      !std::all_of(plan.layers.begin(), plan.layers.end(), slides)) {
    throw InputError("the model is no smoother; train one with `winding denoise`");
  }
}

}  // namespace

// Fields that go through the networks together, and stay in the processor's memory meanwhile.
class Denoiser::Batch {
 public:
  // `fields` are all those that `held` is a part of, in the host's memory.
  Batch(const Denoiser& owner, const HeldFields& held, std::span<float> fields)
      : engine_(owner.engine_),
        model_(owner.model_),
        processor_(held.processor),
        all_(held.all),
        on_host_(fields.subspan(held.first * all_.lattice.size(), all_.fields().size())),
        fields_(held.fields) {
    if (model_.other && symmetry_of(model_.network.plan) == Symmetry::own_frame)
      find_fallbacks(*model_.other);
  }

  // `charges` is (count, passes + 1).
  void smooth(int passes, double* charges) {
    const Mask whole = mask(0, 0);
    const Memory changed = processor_.allocate(all_.fields().size());
    for (int done = 0; done <= passes; ++done) {
      if (done > 0) {
        pass(whole, changed.get());
        fields_ = changed.get();
      }
      const std::vector<double> raw = processor_.charges(all_.lattice, all_.count, fields_);
      for (std::int64_t i = 0; i < all_.count; ++i) charges[i * (passes + 1) + done] = raw[i];
    }
    processor_.fetch(on_host_, fields_);
  }

  // `charges` is (count).
  void read(Confidence confidence, DenoisedCharge* charges) {
    const Memory changed = processor_.allocate(all_.fields().size());
    std::vector<std::vector<Verdict>> copies(confidence == Confidence::measured ? kCopies : 0);
    for (int copy = 0; copy < std::ssize(copies); ++copy) {
      pass(mask(kCopyShare, copy + 1), changed.get());
      copies[copy] = verdicts(changed.get(), nullptr);
    }
    pass(mask(0, 0), changed.get());
    const Memory density_before = processor_.allocate(all_.fields().with(1).size());
    const Memory density_after = processor_.allocate(all_.fields().with(1).size());
    static_cast<void>(verdicts(fields_, density_before.get()));
    const std::vector<Verdict> smoothed = verdicts(changed.get(), density_after.get());
    // The model takes a very small skyrmion for noise, and so do all the copies.
    const std::vector<maps::Erasure> erasures =
        facts_of(all_.lattice.kind).axes == 1
            ? std::vector<maps::Erasure>(all_.count)
            : find_erasures(processor_, all_, {fields_, density_before.get()},
                            {changed.get(), density_after.get()});
    processor_.fetch(on_host_, changed.get());

    for (std::int64_t i = 0; i < all_.count; ++i) {
      Verdict& verdict = charges[i].verdict = smoothed[i];
      if (verdict.doubt == Doubt::none && erasures[i].site >= 0) {
        verdict.doubt = Doubt::erased_texture;
        verdict.place_at(erasures[i].site, all_.lattice);
      }
      if (verdict.doubt != Doubt::none) continue;
      const auto agrees = [&](const auto& copy) {
        return is_same_charge(copy[i].raw, verdict.raw);
      };
      charges[i].confidence = static_cast<float>(std::ranges::count_if(copies, agrees)) / kCopies;
    }
  }

 private:
  struct Mask {
    Memory gains;  // (sites), for every field
    bool hides;
  };

  [[nodiscard]] Mask mask(float share, int draw) const {
    const Masking masking{share, all_.fields().sites};
    const Memory gains = processor_.allocate(masking.sites);
    processor_.map(maps::DrawGains{masking, draw, gains.get()});
    return {gains, share > 0};
  }

  [[nodiscard]] std::vector<Verdict> verdicts(const float* fields, float* density) const {
    return processor_.verdicts(all_.lattice, all_.count, fields, density);
  }

  // `out` may be the fields themselves.
  void pass(const Mask& mask, float* out) const {
    stop_if_asked();
    const auto take = [&](const TrainedNetwork& network, const maps::Chosen& some) {
      if (some.count == 0) return;
      const Memory vectors = predict(network, standardized(network, some), mask);
      point_fields_along(processor_, some, vectors.get(), fields_, out);
    };
    take(model_.network, chosen_);
    if (model_.other) take(*model_.other, fallbacks_);
  }

  [[nodiscard]] Standardized standardized(const TrainedNetwork& network,
                                          const maps::Chosen& some) const {
    return {processor_, some, symmetry_of(network.plan), fields_};
  }

  // With no site hidden, the own frame takes the mean over its views.
  [[nodiscard]] Memory predict(const TrainedNetwork& network, const Standardized& inputs,
                               const Mask& mask) const {
    const maps::Chosen& some = inputs.chosen();
    const Tiling tiling = Tiling::whole(some.lattice, reach_of(network.plan));
    const Shape shape = tiling.shape();
    const Plan plan = network.plan.on_lattice({shape.height, shape.width});
    if (const auto refusal = engine_.refusal(plan)) throw InputError(*refusal);
    const int views = mask.hides ? 1 : inputs.view_count();
    const Memory mean = processor_.allocate(some.vectors().size());
    for (int view = 0; view < views; ++view) {
      const Dataset samples{shape, some.count, inputs.samples(tiling, mask.gains.get(), view)};
      processor_.finish();  // or the engine's stream would run ahead
      const Dataset outputs = engine_.apply(plan, network.weights, samples);
      processor_.map(
          maps::AddView{some, tiling.y, tiling.x, outputs.values.get(), view, views, mean.get()});
      processor_.finish();  // before the engine takes its outputs back
    }
    return inputs.undone(mean);
  }

  // The own frame suits only fields like those that it was trained on. A field falls back on the
  // invariant network if that predicts its hidden sites clearly better, as a whole or in any one
  // block.
  void find_fallbacks(const TrainedNetwork& invariant) {
    const Mask trial = mask(kTrialShare, 0);
    const Memory own = predict(model_.network, standardized(model_.network, all_), trial);
    const Standardized inputs = standardized(invariant, all_);
    const Memory other = predict(invariant, inputs, trial);
    const Memory given = vectors_of(processor_, all_, fields_);
    maps::CompareNetworks compare{all_,        trial.gains.get(), inputs.scales(),
                                  given.get(), own.get(),         other.get()};
    const int each = compare.items().width;
    const auto blocks = processor_.allocate<maps::ExcessError>(all_.count * each);
    compare.blocks = blocks.get();
    processor_.map(compare);
    const std::vector<maps::ExcessError> excesses =
        fetched_totals(processor_, maps::Stored<maps::ExcessError>{blocks.get()}, all_.count, each);

    order_.resize(all_.count);
    std::iota(order_.begin(), order_.end(), 0);
    const auto fits = [&](std::int32_t number) {
      return !excesses[number].is_clear() && !excesses[number].has_clear_block;
    };
    const auto fitting = std::stable_partition(order_.begin(), order_.end(), fits) - order_.begin();
    numbers_ = processor_.lend(std::span(order_));
    chosen_ = {all_.lattice, fitting, numbers_.get()};
    fallbacks_ = {all_.lattice, all_.count - fitting, numbers_.get() + fitting};
  }

  Engine& engine_;
  const Model& model_;
  FieldProcessor& processor_;
  maps::Chosen all_;
  std::span<float> on_host_;
  const float* fields_;
  maps::Chosen chosen_ = all_;  // the fields for the network that training chose
  maps::Chosen fallbacks_{all_.lattice};
  std::vector<std::int32_t> order_;  // the numbers of the first, and then of the second
  std::shared_ptr<std::int32_t> numbers_;
};

Denoiser::Denoiser(Engine& engine, FieldWorkers workers, Model model)
    : engine_(engine), workers_(std::move(workers)), model_(std::move(model)) {
  plans_of(model_);
}

std::vector<Plan> Denoiser::plans_of(const Model& model) {
  std::vector<Plan> plans{model.network.plan};
  if (model.other) plans.push_back(model.other->plan);
  std::for_each(plans.begin(), plans.end(), check_network);
  if (plans.front().input != plans.back().input) {
    throw InputError("the model's two networks take different fields");
  }
  return plans;
}

void Denoiser::require_fit(const Lattice& lattice) const {
  const int channels = model_.network.plan.output().channels;
  if (vector_channels(lattice) != channels) {
    throw InputError(fmt::format("the model was trained on {}, and these are {}",
                                 kind_with(channels), kind_with(vector_channels(lattice))));
  }
  constexpr double kCopiesHeld = 10;
  const std::int64_t values = (channels + 1) * lattice.sites();
  require_memory("smoothing a field of this size with a model",
                 kCopiesHeld * static_cast<double>(values) * sizeof(float), engine_.free_memory(),
                 "cut it into parts");
}

std::vector<double> Denoiser::smooth(const Lattice& lattice, int passes,
                                     std::span<float> fields) const {
  const ProfileRange range("denoise");
  require_fit(lattice);
  std::vector<double> charges(fields.size() / lattice.size() * (passes + 1));
  for_each_batch(workers_, lattice, fields, [&](const HeldFields& held) {
    Batch(*this, held, fields).smooth(passes, &charges[held.first * (passes + 1)]);
  });
  return charges;
}

std::vector<DenoisedCharge> Denoiser::read(const Lattice& lattice, std::span<float> fields,
                                           Confidence confidence) const {
  const ProfileRange range("denoise");
  require_fit(lattice);
  std::vector<DenoisedCharge> found(fields.size() / lattice.size());
  for_each_batch(workers_, lattice, fields, [&](const HeldFields& held) {
    Batch(*this, held, fields).read(confidence, &found[held.first]);
  });
  return found;
}

}  // namespace winding
