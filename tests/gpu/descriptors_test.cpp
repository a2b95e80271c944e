// The real cuDNN accepts every layer's description, and agrees on its output. This needs no GPU.
#include <gtest/gtest.h>

#include <random>

#include "host/engines/cudnn/vendor.hpp"
#include "tests/engines/cases.hpp"
#include "winding/errors.hpp"

namespace winding::test {
namespace {

void describe(const Plan& plan, int rows) {
  for (const Layer& layer : plan.layers) {
    if (layer.kind != LayerKind::convolution) continue;
    for (const bool strips : {true, false}) Convolution{{layer, rows, {strips}}};
  }
}

TEST(RealCudnn, AcceptsEveryLayerOfTheSuite) {
  for (const Case& setup : all_cases()) {
    if (!setup.suits_gpus) continue;
    for (const int rows : {1, setup.batch, 63000}) {
      EXPECT_NO_THROW(describe(setup.plan, rows)) << setup.name;
    }
  }
}

TEST(RealCudnn, AcceptsRandomWindows) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the test repeats itself
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (int trial = 0; trial < 500; ++trial) {
    Plan plan{.input = {up_to(4), up_to(12), up_to(200)}};
    plan.convolution("a", up_to(40),
                     {{up_to(5), up_to(12)}, {up_to(3), up_to(4)}, {up_to(3), up_to(9)}});
    EXPECT_NO_THROW(describe(plan, up_to(2000))) << "trial " << trial;
  }
}

TEST(RealCudnn, AnOutputOfAnotherShapeOrATensorTooLargeIsAnError) {
  Plan plan{.input = {2, 1, 128}};
  LoweredLayer layer(plan.convolution("a", 2, {}).layers[0], 1 << 20, {});
  EXPECT_NO_THROW(Convolution{layer});
  ++layer.unfolding.x.taps;
  EXPECT_THROW(Convolution{layer}, RunError);
  --layer.unfolding.x.taps;
  layer.in.channels = 1 << 10;
  EXPECT_THROW(Convolution{layer}, RunError);
}

TEST(RealCublas, HasEveryFunctionThatWeCall) {
  EXPECT_STREQ(cublas().cublasGetStatusName(CUBLAS_STATUS_SUCCESS), "CUBLAS_STATUS_SUCCESS");
}

}  // namespace
}  // namespace winding::test
