// The generator kernel: rows of samples from a Feed, stored or generated, deformed or not.
#include "kernels/cuda/datasets.hpp"
#include "kernels/cuda/launch.cuh"
#include "kernels/math/batches.hpp"

namespace winding {
namespace {

// `lanes` neighbouring threads share a row. Each kind has a kernel, to save registers.
template <class Kind>
__global__ void gather_kernel(Feed feed, Selection selection, int lanes, float* values,
                              std::int32_t* charges) {
  if (const Timetable& table = selection.timetable; flat_thread() < table.steps) {
    table.scalars[flat_thread()] = step_scalars(table.optimizer, table.first + flat_thread());
    if (flat_thread() == 0) *table.first_step = table.first;
  }
  const std::int64_t row = flat_thread() / lanes;
  if (row >= selection.rows) return;
  feed.recipe.kind = kKindOf<Kind>;  // so the compiler drops the others
  if (selection.step != nullptr) {
    selection.epoch = selection.batches.epoch(*selection.step);
    selection.first = selection.batches.first_position(*selection.step);
  }
  const std::int64_t position = selection.first + row;
  const std::int64_t index =
      selection.shuffled ? Shuffle(feed.seed, selection.epoch, feed.count)(position) : position;
  const Lane lane{static_cast<int>(flat_thread() % lanes), lanes};
  fill_sample(feed, selection.epoch, index, lane, values + row * feed.sample_size);
  if (charges != nullptr && lane.first == 0) charges[row] = feed.charge(selection.epoch, index);
}

}  // namespace

void gather_rows(cudaStream_t stream, const Feed& feed, const Selection& selection, float* values,
                 std::int32_t* charges) {
  const int lanes = feed.sample_size <= 1024 ? kWarpSize : kFlatBlock;
  const auto kernel = visit_kind(feed.values == nullptr ? feed.recipe.kind : FieldKind::ring,
                                 [](auto kind) { return &gather_kernel<decltype(kind)>; });
  launch(kernel, flat_grid(selection.rows * lanes), stream, feed, selection, lanes, values,
         charges);
}

}  // namespace winding
