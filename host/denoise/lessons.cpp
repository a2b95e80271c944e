#include "host/denoise/lessons.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/stop.hpp"
#include "host/denoise/tiling.hpp"
#include "host/engines/cpu/team.hpp"

namespace winding {

Samples masked_samples(const FieldWorkers& workers, const Lattice& lattice, Way way,
                       std::span<const float> fields) {
  constexpr std::int64_t kSitesAtOnce = 1 << 19;
  const Tiling tiling = Tiling::in_patches(lattice);
  const std::int64_t size = tiling.shape().size();
  const std::int64_t count = std::ssize(fields) / lattice.size();
  const std::int64_t most = ceil_div(kSitesAtOnce, lattice.sites());
  const int channels = vector_channels(lattice);
  const std::int64_t values = channels * lattice.sites();
  Samples samples{tiling.shape(), std::vector<float>(count * tiling.count() * size)};
  for (std::int64_t first = 0; first < count; first += most) {
    stop_if_asked();
    const std::int64_t taken = std::min(most, count - first);
    std::vector<float> vectors = vectors_of(
        workers, lattice, fields.subspan(first * lattice.size(), taken * lattice.size()));
    cpu::run_items(workers.threads, taken, [&](std::int64_t i, int /*share*/) {
      const std::span<float> field = std::span(vectors).subspan(i * values, values);
      const std::vector<std::uint8_t> full = full_cells(lattice, field);
      const std::vector<float> gains(full.begin(), full.end());
      const StandardForm form(lattice, way, field);
      for (int patch = 0; patch < tiling.count(); ++patch) {
        const std::int64_t number = (first + i) * tiling.count() + patch;
        float* sample = &samples.values[number * size];
        tiling.write(patch, field, gains, 0, sample);
        if (way == Way::invariant) continue;
        flip_view({sample, sample + size - samples.shape.sites()}, channels,
                  static_cast<int>(number % view_count(channels)));
      }
    });
  }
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
  const double n = lattice.kind == FieldKind::cpn ? lattice.components() : 2;
  const double halfway = (1 + std::sqrt((n - 2) / (2 * n - 2))) / 2;
  const auto size = static_cast<std::size_t>(lattice.size());
  double excess = 0;
  for (std::size_t first = 0; first < fields.size(); first += size) {
    std::vector<float> vectors = vectors_of(workers, lattice, fields.subspan(first, size));
    excess += StandardForm(lattice, Way::own_frame, vectors).mean_length() - halfway;
  }
  return excess > 0;
}

double own_frame_handicap(const FieldWorkers& workers, const Lattice& lattice,
                          std::span<const float> fields) {
  return lattice.kind == FieldKind::ring || has_dominant_direction(workers, lattice, fields) ? 1
                                                                                             : 1.05;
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
