// What the CPU and a GPU share: verdicts from tallies, and smoothing from passes.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "host/lattice/processor.hpp"
#include "host/system/context.hpp"
#include "kernels/fields/passes.hpp"

namespace winding {

class KernelProcessor : public FieldProcessor {
 public:
  std::vector<Verdict> verdicts(const Lattice& lattice, std::int64_t count, const float* fields,
                                float* density) final {
    return visit_kind(lattice.kind, [&](auto kind) {
      if constexpr (HasOwnVerdict<decltype(kind)>) {
        if (density != nullptr) tally(lattice, count, fields, density);
        return own_verdicts(lattice, count, fields);
      } else {
        std::vector<Verdict> found;
        for (const Tally& cells : tally(lattice, count, fields, density)) {
          found.push_back(verdict_of(cells, lattice));
          found.back().largest_step = kind.largest_step(std::bit_cast<float>(cells.roughness));
        }
        return found;
      }
    });
  }

  std::vector<double> charges(const Lattice& lattice, std::int64_t count,
                              const float* fields) final {
    std::vector<double> found;
    for (const Tally& cells : tally(lattice, count, fields, nullptr)) found.push_back(cells.sum());
    return found;
  }

  void smooth(const Lattice& lattice, const Smoothing& smoothing, std::span<float> fields,
              std::span<double> history) final {
    const KindFacts facts = facts_of(lattice.kind);
    const std::int64_t count = std::ssize(fields) / lattice.size();
    Pass pass{.lattice = lattice,
              .count = count,
              .method = smoothing.method,
              .step = smoothing.step_size > 0 ? smoothing.step_size
                                              : 0.25F / static_cast<float>(facts.axes)};
    const auto apply = [&](Operation operation, const Memory& in, const Memory& out) {
      pass.operation = operation;
      pass.in = in.get();
      pass.out = out.get();
      run(pass);
    };
    Memory now = lend(fields);
    Memory spare = allocate(std::ssize(fields));
    Memory blurred;
    Memory spare_blurred;
    const bool cools = smoothing.method == Smoother::cooling;
    const bool blurs = smoothing.method == Smoother::smear && facts.site != Site::link_angles;
    if (blurs) {
      blurred = allocate(count * embedded_channels(lattice) * lattice.sites());
      spare_blurred = allocate(count * embedded_channels(lattice) * lattice.sites());
      apply(Operation::embed, now, blurred);
    }
    const auto take_step = [&]() -> const float* {
      if (blurs) {
        pass.field = now.get();  // which goes on saying which cells are empty
        apply(Operation::diffuse, blurred, spare_blurred);
        pass.field = nullptr;
        std::swap(blurred, spare_blurred);
        apply(Operation::project, blurred, spare);
        return spare.get();
      }
      if (facts.site == Site::link_angles) {
        for (pass.colour = 0; pass.colour < (cools ? 2 * facts.axes : 1); ++pass.colour) {
          apply(Operation::plaquettes, now, spare);
          apply(Operation::move_links, spare, now);
        }
        return now.get();
      }
      for (pass.colour = cools ? 1 : 0; pass.colour >= 0; --pass.colour) {
        apply(cools ? Operation::cool : Operation::flow, now, spare);
        std::swap(now, spare);
      }
      return now.get();
    };
    const float* result = now.get();
    for (int step = 0; step <= smoothing.steps; ++step) {
      stop_if_asked();
      if (step > 0) result = take_step();
      const std::vector<double> found = charges(lattice, count, result);
      for (std::int64_t i = 0; i < count; ++i) history[i * (smoothing.steps + 1) + step] = found[i];
    }
    fetch(fields, result);
  }

 private:
  virtual std::vector<Tally> tally(const Lattice& lattice, std::int64_t count, const float* fields,
                                   float* density) = 0;
  // Of a kind with a rule of its own.
  virtual std::vector<Verdict> own_verdicts(const Lattice& lattice, std::int64_t count,
                                            const float* fields) = 0;

  static Verdict verdict_of(const Tally& tally, const Lattice& lattice) {
    // In the order of Finding.
    constexpr std::array kDoubts{Doubt::not_finite,
                                 Doubt::diagonals_differ,
                                 Doubt::degenerate_triangle,
                                 Doubt::unresolved_core,
                                 Doubt::large_step,
                                 Doubt::large_flux,
                                 Doubt::none,
                                 Doubt::no_triangle};
    Verdict verdict{.raw = tally.sum(),
                    .doubt = kDoubts.at(tally.gravest / kMostPlaneSites),
                    .has_empty_cells = tally.has_empty_site != 0};
    if (verdict.doubt == Doubt::none) {
      if (std::abs(verdict.raw - std::round(verdict.raw)) > kLargestFraction)
        verdict.doubt = Doubt::half_integer;
    } else if (verdict.doubt != Doubt::no_triangle) {
      verdict.place_at(tally.gravest % kMostPlaneSites, lattice);
    }
    return verdict;
  }
};

}  // namespace winding
