#include "host/lattice/fields.hpp"

#include <algorithm>
#include <atomic>

#include "host/engines/cpu/processor.hpp"
#include "host/lattice/cores.hpp"
#include "host/system/threads.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

using Memory = FieldProcessor::Memory;

// Consecutive fields of a batch, and the processor that works on them.
struct Block {
  FieldProcessor& processor;
  std::int64_t first;
  std::int64_t count;

  template <class Value>
  [[nodiscard]] std::span<Value> of(std::span<Value> batch, std::int64_t each) const {
    return batch.subspan(static_cast<std::size_t>(first * each),
                         static_cast<std::size_t>(count * each));
  }
};

// Threads take a block each where fields are small, and share each field where they are large.
void each_block(const FieldWorkers& workers, const Lattice& lattice, std::int64_t count,
                const std::function<void(const Block&)>& work) {
  if (lattice.axes() > facts_of(lattice.kind).axes || lattice.depth > INT16_MAX) {
    throw InputError("the lattice has too many axes or layers for the kind " +
                     name_of(lattice.kind));
  }
  const std::int64_t fields = std::max<std::int64_t>(workers.block_bytes / 4 / lattice.size(), 1);
  const std::int64_t pools =
      lattice.sites() >= kLargeField
          ? 1
          : std::clamp<std::int64_t>(ceil_div(count, fields), 1, workers.threads);
  std::atomic<std::int64_t> next = 0;
  const auto take_blocks = [&] {
    const auto processor = workers.make(workers.threads / static_cast<int>(pools));
    for (std::int64_t first = 0; (first = next.fetch_add(fields)) < count;) {
      work({*processor, first, std::min(fields, count - first)});
    }
  };
  on_threads(pools, take_blocks);
}

}  // namespace

std::vector<Verdict> BatchVerdicts::of(FieldProcessor& processor, const Lattice& lattice,
                                       std::span<const float> fields, Guesses guesses,
                                       std::span<float> density) {
  const std::int64_t count = std::ssize(fields) / lattice.size();
  const bool is_plane = lattice.axes() == 2;
  if (is_plane && density.empty()) {
    const auto size = static_cast<std::size_t>(count * lattice.sites());
    if (size > held_) density_ = cpu::allocate(static_cast<std::int64_t>(held_ = size));
    density = {density_.get(), size};
  }
  const auto values = processor.lend(fields);
  const Memory map = density.empty() ? nullptr : processor.lend(density);
  std::vector<Verdict> verdicts = processor.verdicts(lattice, count, values.get(), map.get());
  if (map) processor.fetch(density, map.get());
  for (std::int64_t i = 0; is_plane && i < count; ++i) {
    doubt_density(lattice, &fields[i * lattice.size()], &density[i * lattice.sites()], verdicts[i]);
  }
  doubt_edges(lattice, fields, guesses, verdicts, &rims_);
  return verdicts;
}

std::vector<Verdict> verdicts_of(const FieldWorkers& workers, const Lattice& lattice,
                                 std::span<const float> fields, std::span<float> density,
                                 Guesses guesses) {
  std::vector<Verdict> verdicts(fields.size() / lattice.size());
  each_block(workers, lattice, std::ssize(verdicts), [&](const Block& block) {
    const std::span<float> kept = density.empty() ? density : block.of(density, lattice.sites());
    std::ranges::copy(BatchVerdicts().of(block.processor, lattice, block.of(fields, lattice.size()),
                                         guesses, kept),
                      verdicts.begin() + block.first);
  });
  return verdicts;
}

void normalize_fields(const FieldWorkers& workers, const Lattice& lattice,
                      std::span<float> fields) {
  if (facts_of(lattice.kind).site == Site::link_angles) return;
  each_block(workers, lattice, std::ssize(fields) / lattice.size(), [&](const Block& block) {
    const Memory values = block.processor.lend(block.of(fields, lattice.size()));
    block.processor.run({Operation::normalize, lattice, block.count, values.get(), values.get()});
    block.processor.fetch(block.of(fields, lattice.size()), values.get());
  });
}

std::vector<double> smooth_fields(const FieldWorkers& workers, const Lattice& lattice,
                                  const Smoothing& smoothing, std::span<float> fields) {
  const std::int64_t count = std::ssize(fields) / lattice.size();
  const std::int64_t entries = smoothing.steps + 1;
  std::vector<double> charges(static_cast<std::size_t>(count * entries));
  each_block(workers, lattice, count, [&](const Block& block) {
    block.processor.smooth(lattice, smoothing, block.of(fields, lattice.size()),
                           block.of(std::span(charges), entries));
  });
  return charges;
}

}  // namespace winding
