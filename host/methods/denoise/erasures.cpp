// Finds where a smoother has removed more from two-dimensional fields than their noise explains.
#include "host/lattice/totals.hpp"
#include "host/methods/denoise/vectors.hpp"

namespace winding {

std::vector<maps::Erasure> find_erasures(FieldProcessor& processor, const maps::Chosen& all,
                                         FieldView before, FieldView after) {
  const std::int64_t count = all.count;
  const std::int64_t sites = all.lattice.sites();
  const auto residuals = processor.allocate(count * sites);
  const auto cells = processor.allocate(count * sites);
  processor.map(maps::FindResiduals{all.vectors(), vectors_of(processor, all, before.fields).get(),
                                    vectors_of(processor, all, after.fields).get(), residuals.get(),
                                    cells.get()});
  const auto sums = processor.allocate(count * sites);
  const auto means = processor.allocate(count * sites);
  processor.map(maps::SumWindows{all, residuals.get(), cells.get(), sums.get(), means.get()});

  const auto windows = totals_of(processor, maps::Floats{cells.get()}, count, sites);
  const auto quartiles = processor.allocate(2 * count);
  std::shared_ptr<std::int32_t> below;
  for (std::uint32_t bit = maps::NarrowQuartiles::kStart; bit > 0; bit /= 2) {
    if (bit < maps::NarrowQuartiles::kStart) {
      below =
          totals_of(processor, maps::MeansBelow{means.get(), quartiles.get()}, 2 * count, sites);
    }
    processor.map(maps::NarrowQuartiles{count, windows.get(), below.get(), bit, quartiles.get()});
  }
  const maps::Erasures erasures{all.lattice, windows.get(),  quartiles.get(),
                                sums.get(),  before.density, after.density};
  return fetched_totals(processor, erasures, count, sites);
}

}  // namespace winding
