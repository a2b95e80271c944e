// The learned smoother gives the CPU's answers on every engine, and at every place in a file.
#include <gtest/gtest.h>

#include "host/methods/denoise/vectors.hpp"
#include "tests/methods/denoise/two_networks.hpp"
#include "tests/support/gpu.hpp"

namespace winding::test {
namespace {

using enum FieldKind;

std::vector<Lattice> small_lattices() {
  return {{ring, 2, 1, 300},     {ring, 2, 1, 270, true}, {o3, 3, 19, 60},
          {o3, 3, 17, 18, true}, {cpn, 6, 12, 20},        {cpn, 4, 12, 17, true}};
}

// With no gauge freedom.
std::vector<float> vectors(const Fields& fields) {
  return vectors_of(cpu_workers(1), fields.lattice, fields.values);
}

void expect_the_cpus_answers(const std::string& engine, const Lattice& lattice) {
  const Model model = two_network_model(lattice);
  const DenoiserOn cpu("cpu", model);
  const DenoiserOn other(engine, model);
  Fields wanted = two_network_fields(lattice);
  Fields found = wanted;
  const std::vector<DenoisedCharge> wanted_charges = cpu.denoiser.read(lattice, wanted.values);
  const std::vector<DenoisedCharge> charges = other.denoiser.read(lattice, found.values);
  EXPECT_EQ(charges.at(2).verdict.doubt == Doubt::erased_texture, lattice.kind != ring);
  for (std::size_t i = 0; i < wanted_charges.size(); ++i) {
    const auto& [verdict, confidence] = wanted_charges[i];
    EXPECT_NEAR(charges.at(i).verdict.raw, verdict.raw, 1e-4);
    EXPECT_EQ(charges[i].verdict.doubt, verdict.doubt);
    EXPECT_EQ(charges[i].verdict.site, verdict.site);
    EXPECT_EQ(charges[i].confidence, confidence);
  }
  EXPECT_LT(largest_difference(vectors(found), vectors(wanted)), 1e-4);

  wanted = found = two_network_fields(lattice);
  const std::vector<double> wanted_raw = cpu.denoiser.smooth(lattice, 2, wanted.values);
  const std::vector<double> raw = other.denoiser.smooth(lattice, 2, found.values);
  for (std::size_t i = 0; i < wanted_raw.size(); ++i) EXPECT_NEAR(raw.at(i), wanted_raw[i], 1e-4);
  EXPECT_LT(largest_difference(vectors(found), vectors(wanted)), 1e-3);
}

// No network comes before the masked samples, so they have the same bits.
void expect_the_cpus_answers(const std::string& engine) {
  for (const Lattice& lattice : small_lattices()) {
    SCOPED_TRACE(testing::Message() << lattice.channels << " channels, width " << lattice.width);
    expect_the_cpus_answers(engine, lattice);
    const auto samples = [&](const FieldWorkers& workers) {
      return masked_samples(workers, lattice, Symmetry::own_frame,
                            two_network_fields(lattice).values)
          .values;
    };
    EXPECT_EQ(largest_difference(samples(field_workers(engine, 1, 0)), samples(cpu_workers(2))), 0);
  }
}

TEST(DenoiserEngines, TheReferenceGivesTheCpusAnswers) { expect_the_cpus_answers("reference"); }

TEST(GpuDenoiser, GivesTheCpusAnswers) {
  WINDING_SKIP_WITHOUT_GPU(!list_gpus().empty());
  expect_the_cpus_answers("cudnn");
}

TEST(DenoiserEngines, EachFieldOfABatchGetsTheBitsThatItsOwnNetworkGivesItAlone) {
  for (const Lattice& lattice : small_lattices()) {
    const Model model = two_network_model(lattice);
    const Fields given = two_network_fields(lattice);
    Fields together = given;
    DenoiserOn("cpu", model, 2).denoiser.smooth(lattice, 2, together.values);
    for (int number = 0; number < 2; ++number) {
      const auto one_of = [&](const Fields& all) {
        const auto first = all.values.begin() + number * lattice.size();
        return std::vector<float>(first, first + lattice.size());
      };
      std::vector<float> alone = one_of(given);
      DenoiserOn("cpu", {number == 1 ? *model.other : model.network})
          .denoiser.smooth(lattice, 2, alone);
      EXPECT_EQ(largest_difference(alone, one_of(together)), 0) << lattice.width << " " << number;
    }
  }
}

}  // namespace
}  // namespace winding::test
