#include "host/methods/denoise/vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/lattice/totals.hpp"
#include "winding/errors.hpp"

namespace winding {

using Memory = FieldProcessor::Memory;

int vector_channels(const Lattice& lattice) {
  constexpr int kMostComponents = 16;
  const KindFacts facts = facts_of(lattice.kind);
  const bool is_complex = facts.site == Site::complex_vector;
  if (facts.axes > 2 ||
      !(is_complex || (facts.site == Site::unit_vector && facts.channels == facts.axes + 1))) {
    throw InputError("the denoiser takes rings, o3 and cpn fields, and not " +
                     name_of(lattice.kind) + " fields");
  }
  if (!is_complex) return lattice.channels;
  const int n = lattice.components();
  if (n < 2 || n > kMostComponents) {
    throw InputError("the denoiser takes cpn fields of 2 to 16 components, not " +
                     std::to_string(n));
  }
  return n * n;
}

std::int64_t count_full_cells(const Lattice& lattice, std::span<const float> field) {
  std::int64_t count = 0;
  for (std::int64_t site = 0; site < lattice.sites(); ++site) {
    const In cell{&field[site], lattice.sites()};
    count += maps::is_full(DotProducts<1>(cell, cell, lattice.channels, 1)[0]) ? 1 : 0;
  }
  return count;
}

void for_each_batch(const FieldWorkers& workers, const Lattice& lattice,
                    std::span<const float> fields,
                    const std::function<void(const HeldFields&)>& use) {
  constexpr std::int64_t kValues = 1 << 22;
  const std::int64_t count = std::ssize(fields) / lattice.size();
  const std::int64_t most = ceil_div(kValues, (vector_channels(lattice) + 1) * lattice.sites());
  const std::unique_ptr<FieldProcessor> processor = workers.make(workers.threads);
  for (std::int64_t first = 0; first < count; first += most) {
    const maps::Chosen some{lattice, std::min(most, count - first)};
    const auto held = processor->lend(fields.subspan(first * lattice.size(), some.fields().size()));
    use({*processor, some, held.get(), first});
  }
}

Memory vectors_of(FieldProcessor& processor, const maps::Chosen& chosen, const float* fields) {
  Memory vectors = processor.allocate(chosen.vectors().size());
  processor.map(maps::VectorsOf{chosen, fields, vectors.get()});
  return vectors;
}

std::vector<float> vectors_of(const FieldWorkers& workers, const Lattice& lattice,
                              std::span<const float> fields) {
  const auto processor = workers.make(workers.threads);
  const maps::Chosen all{lattice, std::ssize(fields) / lattice.size()};
  return processor->fetched(vectors_of(*processor, all, processor->lend(fields).get()).get(),
                            all.vectors().size());
}

void point_fields_along(FieldProcessor& processor, const maps::Chosen& chosen, const float* vectors,
                        const float* fields, float* renewed) {
  const std::int64_t size = chosen.fields().size();
  const Memory nearest = processor.allocate(size);
  processor.run({Operation::project, chosen.lattice, chosen.count, vectors, nearest.get()});
  if (!std::isfinite(fetched_totals(processor, maps::Floats{nearest.get()}, 1, size)[0])) {
    throw InputError("the model's weights are so large that its outputs overflow");
  }
  processor.map(maps::Renew{chosen, fields, nearest.get(), renewed});
}

Standardized::Standardized(FieldProcessor& processor, const maps::Chosen& chosen, Symmetry symmetry,
                           const float* fields)
    : processor_(processor),
      chosen_(chosen),
      shape_(chosen.vectors()),
      vectors_(vectors_of(processor, chosen, fields)),
      links_(processor.allocate(shape_.with(kLinkChannels).size())) {
  Lattice of_vectors = chosen.lattice;
  of_vectors.channels = shape_.channels;
  processor.run({Operation::links, of_vectors, chosen.count, vectors_.get(), links_.get()});
  const std::vector<double> links = fetched_totals(processor, maps::Floats{links_.get()},
                                                   chosen.count * kLinkChannels, shape_.sites);
  for (std::size_t i = 0; i < links.size(); i += kLinkChannels) {
    constexpr double kNoiseOverlap = 0.02;  // of a field that is all noise
    // The mean dot product of neighbours. The noise of two sites does not enter it.
    const double overlap = links[i + kPairs] > 0 ? links[i + kOverlaps] / links[i + kPairs] : 1;
    host_scales_.push_back(static_cast<float>(1 / std::sqrt(std::max(overlap, kNoiseOverlap))));
  }
  scales_ = processor.lend(std::span(host_scales_));
  if (symmetry == Symmetry::own_frame) enter_frames(links);
}

void Standardized::enter_frames(const std::vector<double>& links) {
  const int channels = shape_.channels;
  const std::int64_t rows = shape_.count * channels;
  const auto held_sums = totals_of(processor_, maps::Floats{vectors_.get()}, rows, shape_.sites);
  std::vector<double> skews(rows);
  if (channels > 2) {
    const Memory alignments = processor_.allocate(shape_.with(1).size());
    processor_.map(maps::Align{shape_, vectors_.get(), held_sums.get(), alignments.get()});
    skews = fetched_totals(processor_, maps::Skews{channels, vectors_.get(), alignments.get()},
                           rows, shape_.sites);
  }
  const std::vector<double> sums = processor_.fetched(held_sums.get(), rows);
  for (std::int64_t field = 0; field < shape_.count; ++field) {
    const auto sum = std::span(sums).subspan(field * channels, channels);
    const auto dot = [&](auto other) {
      return std::inner_product(sum.begin(), sum.end(), other, 0.0);
    };
    const double cells = std::max(links[field * kLinkChannels + kCells], 1.0);
    const double scale = host_scales_[field] / cells;
    const std::vector<float> axes =
        frame_axes(sum, std::span(skews).subspan(field * channels, channels));
    // The rows of maps::FrameRow follow the axes.
    host_frames_.insert(host_frames_.end(), axes.begin(), axes.end());
    for (const double part : sum) host_frames_.push_back(static_cast<float>(part * scale));
    for (auto axis = axes.begin(); axis != axes.end(); axis += channels) {
      host_frames_.push_back(static_cast<float>(-dot(axis) / cells));
    }
    mean_lengths_.push_back(std::sqrt(dot(sum.begin())) * scale);
  }
  frames_ = processor_.lend(std::span(host_frames_));
  vectors_ = turned(vectors_, true);
}

Memory Standardized::turned(const Memory& vectors, bool enters) const {
  Memory out = processor_.allocate(shape_.size());
  processor_.map(maps::Turn{shape_, enters, frames_.get(), vectors.get(), out.get()});
  return out;
}

Memory Standardized::undone(const Memory& vectors) const {
  return frames_ ? turned(vectors, false) : vectors;
}

int Standardized::view_count() const { return frames_ ? maps::view_count(shape_.channels) : 1; }

Memory Standardized::written(const Tiling& tiling, In gains, float outside, int view,
                             int view_step) const {
  Memory out = processor_.allocate(shape_.count * tiling.count() * tiling.shape().size());
  processor_.map(maps::WriteSamples{chosen_, tiling.y, tiling.x, vectors_.get(), scales_.get(),
                                    gains, outside, view, view_step, out.get()});
  return out;
}

Memory Standardized::samples(const Tiling& tiling, const float* gains, int view) const {
  return written(tiling, {gains, 0}, 1, view, 0);
}

Memory Standardized::training_samples(const Tiling& tiling, std::int64_t first_view) const {
  const std::int64_t sites = shape_.sites;
  return written(tiling, {links_.get() + kCells * sites, kLinkChannels * sites}, 0,
                 static_cast<int>(first_view % view_count()), frames_ ? 1 : 0);
}

}  // namespace winding
