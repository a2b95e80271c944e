// Fields cross to the GPU once and back once, however many passes of a model they go through.
#include <gtest/gtest.h>

#include "host/methods/denoise/vectors.hpp"
#include "host/methods/discover/charge_model.hpp"
#include "tests/emulation/machine.hpp"
#include "tests/methods/denoise/two_networks.hpp"

namespace winding::test {
namespace {

using enum FieldKind;
using Bytes = std::pair<std::int64_t, std::int64_t>;  // to the device, and to the host

template <class Work>
Bytes traffic_of(Work work) {
  const emulation::Ledger before = emulation::ledger();
  work();
  return {emulation::ledger().bytes_to_device - before.bytes_to_device,
          emulation::ledger().bytes_to_host - before.bytes_to_host};
}

// What crosses beside one copy of the fields each way. No passes stands for `read`.
Bytes overhead_of(const Lattice& lattice, int passes) {
  const DenoiserOn gpu("cudnn", two_network_model(lattice));
  Fields fields = two_network_fields(lattice);
  const auto [up, down] = traffic_of([&] {
    if (passes == 0) gpu.denoiser.read(lattice, fields.values);
    if (passes > 0) gpu.denoiser.smooth(lattice, passes, fields.values);
  });
  const auto bytes = static_cast<std::int64_t>(fields.values.size() * sizeof(float));
  return {up - bytes, down - bytes};
}

TEST(ResidentFields, WhatCrossesForEachPassOfTheSmootherDoesNotGrowWithTheFields) {
  for (const Lattice& small : {Lattice{ring, 2, 1, 300}, {o3, 3, 12, 24, true}, {cpn, 4, 12, 24}}) {
    Lattice large = small;
    large.width *= 4;  // past the sites that one warp tallies
    for (const int passes : {0, 2}) {
      const Bytes overhead = overhead_of(small, passes);
      EXPECT_GT(overhead.second, 0);
      EXPECT_EQ(overhead_of(large, passes), overhead) << small.channels << " " << passes;
    }
  }
}

TEST(ResidentFields, AChargeModelSendsEachRingOnceAndReadsWhatTheCpuReads) {
  const Plan plan = discovery_plan(32, 2);
  const auto cpu = make_engine("cpu", {});
  const auto gpu = make_engine("cudnn", {});
  const Samples rings = cpu->download(
      cpu->draw({.recipe = RingRecipe{.sites = 1001, .max_segments = 1, .per_pattern = 2}}, 0));
  ChargeModel wanted(*cpu, cpu_workers(1), {plan, initial_weights(plan, 1)});
  wanted.divide_by(wanted.z(rings).back() / 3);  // so that there are turns to unwind
  const ChargeModel model(*gpu, field_workers("cudnn", 1, 0), wanted.network());
  std::vector<Prediction> found;
  const Bytes once = traffic_of([&] { found = model.read(rings); });
  const Bytes twice = traffic_of([&] { found = model.read(repeated(rings, 2)); });
  const auto bytes = static_cast<double>(rings.values.size() * sizeof(float));
  EXPECT_NEAR(static_cast<double>(twice.first - once.first), bytes, bytes / 100);
  const std::vector<Prediction> read = wanted.read(rings);
  for (std::size_t n = 0; n < read.size(); ++n) EXPECT_NEAR(found.at(n).z, read[n].z, 0.01);
}

}  // namespace
}  // namespace winding::test
