#include "host/denoise/denoiser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/core/errors.hpp"
#include "host/core/machine.hpp"
#include "host/core/profile_range.hpp"
#include "host/core/stop.hpp"
#include "host/core/text.hpp"
#include "host/denoise/erasures.hpp"
#include "host/denoise/tiling.hpp"
#include "host/engines/cpu/team.hpp"
#include "kernels/cpu/rings.hpp"

namespace winding {
namespace {

constexpr float kTrialShare = 0.2F;  // of the sites, hidden to compare the two ways on a field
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

// The same sites in every field, so that a field's place in its file changes nothing.
std::vector<float> gains_of(const Lattice& lattice, float share, int draw) {
  std::vector<float> gains(lattice.sites(), 1);
  if (share == 0) return gains;
  const Masking masking{share, static_cast<int>(lattice.sites())};
  masking.draw_gains(0, draw, gains.data(), 0, 1, gains.data());
  return gains;
}

// Fields, and what the lattice formula finds in them.
struct Judged {
  std::span<const float> fields;
  std::vector<Verdict> verdicts;
  std::vector<float> density;  // (count, sites); empty for rings
};

Judged judged(const FieldWorkers& workers, const Lattice& lattice, std::span<const float> fields) {
  const std::int64_t count = std::ssize(fields) / lattice.size();
  Judged found{fields};
  if (lattice.kind == FieldKind::ring) {
    std::vector<FixedPhase> phases(lattice.sites() + 2);
    found.verdicts.resize(count);
    cpu::judge_rings(fields.data(), {count, lattice.width, lattice.open}, phases.data(),
                     found.verdicts.data());
  } else {
    found.density.resize(count * lattice.sites());
    found.verdicts = judge_fields(workers, lattice, fields, found.density);
  }
  return found;
}

// Doubts each trusted field from which smoothing took more than noise.
void doubt_erasures(const FieldWorkers& workers, const Lattice& lattice, const Judged& given,
                    const Judged& smoothed, std::span<DenoisedCharge> charges) {
  if (lattice.kind == FieldKind::ring) return;
  const std::vector<float> before = vectors_of(workers, lattice, given.fields);
  const std::vector<float> after = vectors_of(workers, lattice, smoothed.fields);
  const std::size_t size = before.size() / charges.size();
  const auto sites = static_cast<std::size_t>(lattice.sites());
  cpu::run_items(workers.threads, std::ssize(charges), [&](std::int64_t i, int /*share*/) {
    Verdict& verdict = charges[i].verdict;
    if (verdict.doubt != Doubt::none) return;
    const std::optional<int> site =
        find_erasure(lattice, {{&before[i * size], size}, {&given.density[i * sites], sites}},
                     {{&after[i * size], size}, {&smoothed.density[i * sites], sites}});
    if (!site) return;
    verdict.doubt = Doubt::erased_texture;
    verdict.site = *site % lattice.width;
    verdict.row = *site / lattice.width;
  });
}

// By how much one network's squared error exceeds another's, over some hidden sites.
struct Excess {
  double count = 0;
  double sum = 0;
  double square = 0;

  void add(double excess) { count += 1, sum += excess, square += excess * excess; }
  [[nodiscard]] bool is_clearly_above(double level) const {
    constexpr double kStandardErrors = 4;
    return sum > level * count && sum > kStandardErrors * std::sqrt(square - sum * sum / count) &&
           sum > kStandardErrors / 2 * std::sqrt(square);
  }
};

}  // namespace

// Fields that go through the networks together.
class Denoiser::Batch {
 public:
  Batch(const Denoiser& owner, const Lattice& lattice, std::span<const float> fields)
      : owner_(owner),
        lattice_(lattice),
        size_(vector_channels(lattice) * lattice.sites()),
        chosen_(fields.size() / lattice.size()) {
    std::iota(chosen_.begin(), chosen_.end(), 0);
    const Model& model = owner.model_;
    if (model.other && way_of(model.network.plan) == Way::own_frame) find_misfits(fields);
  }

  // Calls use(batch, its fields, the number of the first) for all the fields, a few at a time.
  template <class Use>
  static void for_each(const Denoiser& owner, const Lattice& lattice, std::span<float> fields,
                       Use use) {
    constexpr std::int64_t kValues = 1 << 22;
    constexpr double kCopiesHeld = 10;
    owner.require_fit(lattice);
    const std::int64_t values = (vector_channels(lattice) + 1) * lattice.sites();
    require_memory("smoothing a field of this size with a model",
                   kCopiesHeld * static_cast<double>(values) * sizeof(float), free_host_memory(),
                   "cut it into parts");
    const std::int64_t count = std::ssize(fields) / lattice.size();
    const std::int64_t most = ceil_div(kValues, values);
    for (std::int64_t first = 0; first < count; first += most) {
      const std::span<float> some =
          fields.subspan(first * lattice.size(), std::min(most, count - first) * lattice.size());
      use(Batch(owner, lattice, some), some, first);
    }
  }

  void pass(std::span<float> fields, const std::vector<float>& gains) const {
    stop_if_asked();
    std::vector<float> vectors = vectors_of(owner_.workers_, lattice_, fields);
    apply(owner_.model_.network, chosen_, gains, vectors);
    if (!misfits_.empty()) apply(owner_.model_.other.value(), misfits_, gains, vectors);
    point_fields_along(owner_.workers_, lattice_, std::move(vectors), fields);
  }

 private:
  using Numbers = std::vector<std::int64_t>;

  [[nodiscard]] std::span<float> field(std::vector<float>& vectors, std::int64_t number) const {
    return std::span(vectors).subspan(number * size_, size_);
  }

  // Replaces those fields' vectors by the network's. With no site hidden, the own frame takes
  // the mean over its views. Returns the gain of each field's standard form.
  std::vector<float> apply(const TrainedNetwork& network, const Numbers& numbers,
                           const std::vector<float>& gains, std::vector<float>& vectors) const {
    if (numbers.empty()) return {};
    const bool is_thorough = std::find(gains.begin(), gains.end(), 0.0F) == gains.end();
    const Tiling tiling = Tiling::whole(lattice_, reach_of(network.plan));
    const Shape shape = tiling.shape();
    const Plan plan = network.plan.on_lattice({shape.height, shape.width});
    Engine& engine = owner_.engine_;
    if (const auto refusal = engine.refusal(plan)) throw InputError(*refusal);
    const int threads = owner_.workers_.threads;

    Samples samples{shape, std::vector<float>(numbers.size() * shape.size())};
    std::vector<std::optional<StandardForm>> forms(numbers.size());
    cpu::run_items(threads, std::ssize(numbers), [&](std::int64_t i, int /*share*/) {
      const std::span<float> own = field(vectors, numbers[i]);
      forms[i].emplace(lattice_, way_of(plan), own);
      tiling.write(0, own, gains, 1, &samples.values[i * shape.size()]);
    });
    const int channels = vector_channels(lattice_);
    const int views = is_thorough && way_of(plan) == Way::own_frame ? view_count(channels) : 1;
    const auto flip = [&](Samples& all, int view) {
      for (std::size_t first = 0; first < all.values.size(); first += all.shape.size()) {
        flip_view(std::span(all.values).subspan(first, plan.output().size()), channels, view);
      }
    };
    std::vector<float> mean(numbers.size() * plan.output().size());
    for (int view = 0; view < views; ++view) {
      Samples seen = samples;
      flip(seen, view);
      seen = engine.download(engine.apply(plan, network.weights, engine.upload(std::move(seen))));
      flip(seen, view);
      for (std::size_t i = 0; i < mean.size(); ++i)
        mean[i] += seen.values[i] / static_cast<float>(views);
    }
    std::vector<float> strengths(numbers.size());
    cpu::run_items(threads, std::ssize(numbers), [&](std::int64_t i, int /*share*/) {
      const std::span<float> own = field(vectors, numbers[i]);
      tiling.read(&mean[i * plan.output().size()], own);
      forms[i]->undo(own);
      strengths[i] = forms[i]->gain();
    });
    return strengths;
  }

  // The own frame suits only fields like those that it was trained on. A field goes the invariant
  // way if that predicts its hidden sites clearly better, as a whole or in any one block.
  void find_misfits(std::span<const float> fields) {
    constexpr double kFieldLevel = 0.03;
    constexpr double kBlockLevel = 0.1;
    const int side = lattice_.height == 1 ? 256 : 16;
    const std::vector<float> gains = gains_of(lattice_, kTrialShare, 0);
    std::vector<float> given = vectors_of(owner_.workers_, lattice_, fields);
    std::vector<float> own = given;
    std::vector<float> other = given;
    const std::vector<float> strengths = apply(owner_.model_.network, chosen_, gains, own);
    apply(owner_.model_.other.value(), chosen_, gains, other);

    const int across = ceil_div(lattice_.width, side);
    const auto is_misfit = [&](std::int64_t number) {
      const std::vector<std::uint8_t> full = full_cells(lattice_, field(given, number));
      Excess whole;
      std::vector<Excess> blocks(std::size_t{1} * across * ceil_div(lattice_.height, side));
      for (int site = 0; site < lattice_.sites(); ++site) {
        if (gains[site] > 0 || full[site] == 0) continue;
        double excess = 0;
        for (auto i = number * size_ + site; i < (number + 1) * size_; i += lattice_.sites()) {
          excess += (own[i] - other[i]) * (own[i] + other[i] - 2 * strengths[number] * given[i]);
        }
        whole.add(excess);
        blocks[site / lattice_.width / side * across + site % lattice_.width / side].add(excess);
      }
      return whole.is_clearly_above(kFieldLevel) ||
             std::any_of(blocks.begin(), blocks.end(),
                         [](const Excess& block) { return block.is_clearly_above(kBlockLevel); });
    };
    for (const std::int64_t number : std::exchange(chosen_, {})) {
      (is_misfit(number) ? misfits_ : chosen_).push_back(number);
    }
  }

  const Denoiser& owner_;
  Lattice lattice_;
  std::int64_t size_;  // of a field's vectors
  Numbers chosen_;     // the fields that go the way that training chose
  Numbers misfits_;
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
}

std::vector<double> Denoiser::smooth(const Lattice& lattice, int passes,
                                     std::span<float> fields) const {
  const ProfileRange range("denoise");
  const std::vector<float> gains = gains_of(lattice, 0, 0);
  std::vector<double> charges(fields.size() / lattice.size() * (passes + 1));
  Batch::for_each(*this, lattice, fields,
                  [&](const Batch& batch, std::span<float> some, std::int64_t first) {
                    for (int pass = 0; pass <= passes; ++pass) {
                      if (pass > 0) batch.pass(some, gains);
                      std::int64_t number = first;
                      for (const Verdict& verdict : judge_fields(workers_, lattice, some)) {
                        charges[number++ * (passes + 1) + pass] = verdict.raw;
                      }
                    }
                  });
  return charges;
}

std::vector<DenoisedCharge> Denoiser::read(const Lattice& lattice, std::span<float> fields) const {
  const ProfileRange range("denoise");
  std::vector<DenoisedCharge> found;
  const auto read_batch = [&](const Batch& batch, std::span<float> some, std::int64_t first) {
    const auto judged_after = [&](std::span<float> copy, float share, int draw) {
      batch.pass(copy, gains_of(lattice, share, draw));
      return judged(workers_, lattice, copy);
    };
    const std::vector<float> original(some.begin(), some.end());
    const Judged given = judged(workers_, lattice, original);
    const Judged smoothed = judged_after(some, 0, 0);
    for (const Verdict& verdict : smoothed.verdicts) found.push_back({verdict});
    // The model takes a very small skyrmion for noise, and so do all the copies.
    doubt_erasures(workers_, lattice, given, smoothed, std::span(found).subspan(first));
    for (int draw = 1; draw <= kCopies; ++draw) {
      std::vector<float> copy = original;
      auto charge = found.begin() + first;
      for (const Verdict& verdict : judged_after(copy, kCopyShare, draw).verdicts) {
        const bool agrees = charge->verdict.doubt == Doubt::none &&
                            std::round(verdict.raw) == std::round(charge->verdict.raw);
        charge++->confidence += agrees ? 1 : 0;
      }
    }
    // A charge can also slip through the lattice with little change to the field.
    auto after = found.begin() + first;
    for (const Verdict& before : given.verdicts) {
      if (before.doubt == Doubt::none && std::round(before.raw) != std::round(after->verdict.raw)) {
        after->confidence = 0;
      }
      ++after;
    }
  };
  Batch::for_each(*this, lattice, fields, read_batch);
  for (DenoisedCharge& charge : found) charge.confidence /= kCopies;
  return found;
}

}  // namespace winding
