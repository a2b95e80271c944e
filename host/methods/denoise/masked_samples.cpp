// Noisy fields as the samples that a masked autoencoder trains on.
#include <algorithm>
#include <cmath>

#include "host/methods/denoise/vectors.hpp"
#include "host/system/context.hpp"

namespace winding {

Tiling Tiling::whole(const Lattice& lattice, int gap) {
  const int beyond = lattice.open ? gap : 0;
  return {vector_channels(lattice),
          {lattice.height, lattice.height + (facts_of(lattice.kind).axes > 1 ? beyond : 0)},
          {lattice.width, lattice.width + beyond}};
}

Tiling Tiling::in_patches(const Lattice& lattice) {
  const bool is_ring = facts_of(lattice.kind).axes == 1;
  const int margin = is_ring ? 16 : 4;
  const int patch = is_ring ? 256 : 48;
  Tiling tiling = whole(lattice, 2 * margin);
  for (maps::TileAxis* axis : {&tiling.y, &tiling.x}) {
    if (axis->size > patch + patch / 3) *axis = {axis->length, patch, margin};
  }
  return tiling;
}

Samples masked_samples(const FieldWorkers& workers, const Lattice& lattice, Symmetry symmetry,
                       std::span<const float> fields) {
  const Tiling tiling = Tiling::in_patches(lattice);
  const std::int64_t size = tiling.shape().size();
  const std::int64_t each = tiling.count() * size;
  Samples samples{tiling.shape(), std::vector<float>(fields.size() / lattice.size() * each)};
  for_each_batch(workers, lattice, fields, [&](const HeldFields& held) {
    stop_if_asked();
    const Standardized inputs(held.processor, held.all, symmetry, held.fields);
    held.processor.fetch(
        std::span(samples.values).subspan(held.first * each, held.all.count * each),
        inputs.training_samples(tiling, held.first * tiling.count()).get());
  });
  auto kept = samples.values.begin();
  for (auto sample = kept; sample != samples.values.end(); sample += size) {
    const auto gains = sample + size - samples.shape.sites();
    if (*std::max_element(gains, sample + size) == 0) continue;
    kept = kept == sample ? kept + size : std::copy_n(sample, size, kept);
  }
  samples.values.erase(kept, samples.values.end());
  return samples;
}

bool has_dominant_direction(const FieldWorkers& workers, const Lattice& lattice,
                            std::span<const float> fields) {
  const double n = facts_of(lattice.kind).site == Site::complex_vector ? lattice.components() : 2;
  const double halfway = (1 + std::sqrt((n - 2) / (2 * n - 2))) / 2;
  double excess = 0;
  for_each_batch(workers, lattice, fields, [&](const HeldFields& held) {
    const Standardized inputs(held.processor, held.all, Symmetry::own_frame, held.fields);
    for (const double length : inputs.mean_lengths()) excess += length - halfway;
  });
  return excess > 0;
}

int epoch_repeats(std::int64_t sites) {
  constexpr std::int64_t kEpochSites = 8'000'000;
  constexpr std::int64_t kSitesPerRepeat = 2'000;
  return static_cast<int>(std::max<std::int64_t>(
      std::min(kEpochSites / std::max<std::int64_t>(sites, 1), sites / kSitesPerRepeat), 1));
}

Samples repeated(Samples samples, std::int64_t times) {
  const auto size = std::ssize(samples.values);
  samples.values.resize(size * times);
  for (std::int64_t copy = 1; copy < times; ++copy) {
    std::copy_n(samples.values.begin(), size, samples.values.begin() + copy * size);
  }
  return samples;
}

}  // namespace winding
