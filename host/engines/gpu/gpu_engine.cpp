#include "host/engines/gpu/gpu_engine.hpp"

#include <cuda_profiler_api.h>

#include <algorithm>
#include <utility>

#include "winding/errors.hpp"

namespace winding {
namespace {

Rows rows_of(const Dataset& data) { return {data.values.get(), data.count, data.shape.size()}; }

}  // namespace

std::optional<std::string> GpuEngine::refusal(const Plan& plan) const {
  for (const Layer& layer : plan.layers) {
    const Window& window = layer.window;
    if (std::max({layer.in.depth, layer.out.depth, window.size.depth}) > 1) {
      return "it takes rings and planes, and no volumes; the cpu engine takes all three";
    }
    if (layer.in.views > 1 && std::max(window.size.height, window.stride.height) > 1) {
      return "it takes pairs of rings, and no pairs of planes; the cpu engine takes both";
    }
  }
  return std::nullopt;
}

GpuEngine::GpuEngine(const EngineOptions& options)
    : properties_(device_properties(options.device)),
      stream_(std::make_shared<Stream>(options.device)),
      variant_(options.variant) {}

std::int64_t GpuEngine::free_memory() const {
  stream_->enter();
  stream_->wait("freeing memory");
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measuring free memory");
  return static_cast<std::int64_t>(free);
}

// A device that fails here fails the next checked call too.
void GpuEngine::set_profiling(bool on) noexcept {
  profiling_ = on;
  cudaSetDevice(stream_->device());
  on ? cudaProfilerStart() : cudaProfilerStop();
}

Dataset GpuEngine::draw(const Source& source, std::uint64_t seed) {
  const Feed feed = source.feed(seed);
  if (feed.is_plain()) return *source.stored;
  const auto call = stream_->enter("draw");
  DeviceBuffer<float> values(*stream_, feed.count * feed.sample_size);
  DeviceBuffer<std::int32_t> charges(*stream_, source.keeps_charges() ? 0 : feed.count);
  gather_rows(stream_->get(), feed, {.rows = feed.count, .shuffled = false}, values.data(),
              charges.data());
  stream_->wait("generating samples");
  return {source.shape(), feed.count, std::move(values).share(),
          source.keeps_charges() ? source.stored->charges : std::move(charges).share()};
}

Dataset GpuEngine::upload(Samples samples) {
  const auto call = stream_->enter("upload");
  return {samples.shape, samples.count(), DeviceBuffer<float>(*stream_, samples.values).share(),
          DeviceBuffer<std::int32_t>(*stream_, samples.charges).share()};
}

Samples GpuEngine::download(const Dataset& data) {
  const auto call = stream_->enter("download");
  Samples samples{data.shape, std::vector<float>(data.count * data.shape.size()),
                  std::vector<std::int32_t>(data.charges ? data.count : 0)};
  stream_->to_host(std::span(samples.values), data.values.get());
  stream_->to_host(std::span(samples.charges), data.charges.get());
  return samples;
}

Moments GpuEngine::moments(const Dataset& data) {
  constexpr std::int64_t kBusyThreads = 1 << 16;
  const auto call = stream_->enter("moments");
  const Rows rows = rows_of(data);
  const auto parts = static_cast<int>(std::min(data.count, kBusyThreads / rows.size) + 1);
  const DeviceBuffer<double> partial(*stream_, std::int64_t{parts} * rows.size);
  const DeviceBuffer<double> mean(*stream_, rows.size);
  const DeviceBuffer<double> variance(*stream_, rows.size);
  column_means(stream_->get(), rows, nullptr, parts, partial.data(), mean.data());
  column_means(stream_->get(), rows, mean.data(), parts, partial.data(), variance.data());
  return {mean.download(), variance.download()};
}

Dataset GpuEngine::scaled(const Dataset& data, const Scaling& scaling) {
  const auto call = stream_->enter("scale");
  const int kept = scaling.shape.size();
  const DeviceBuffer<float> mean(*stream_, scaling.mean);
  const DeviceBuffer<float> scale(*stream_, scaling.scale);
  DeviceBuffer<float> out(*stream_, data.count * kept);
  scale_columns(stream_->get(), rows_of(data), kept, mean.data(), scale.data(), out.data());
  stream_->wait("scaling samples");
  return {scaling.shape, data.count, std::move(out).share(), data.charges};
}

std::vector<std::int64_t> GpuEngine::rank_counts(const Dataset& scores, int lowest_charge) {
  if (!scores.charges && scores.count > 0) throw InputError("samples with no charges have no rank");
  const auto call = stream_->enter("rank counts");
  DeviceBuffer<unsigned long long> counts(*stream_, scores.shape.size());
  counts.zero();
  count_ranks(stream_->get(), rows_of(scores), scores.charges.get(), lowest_charge, counts.data());
  const std::vector<unsigned long long> found = counts.download();
  return {found.begin(), found.end()};
}

double GpuEngine::sum(const DeviceBuffer<double>& values) const {
  std::size_t bytes = 0;
  const auto count = static_cast<int>(values.size());
  sum_values(stream_->get(), values.data(), count, nullptr, bytes, nullptr);
  const DeviceBuffer<std::byte> scratch(*stream_, std::max<std::size_t>(bytes, 1));
  const DeviceBuffer<double> total(*stream_, 1);
  sum_values(stream_->get(), values.data(), count, scratch.data(), bytes, total.data());
  return total.download().front();
}

}  // namespace winding
