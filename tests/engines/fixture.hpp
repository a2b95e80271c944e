// What the suite's tests share: an engine beside the reference, and strict comparisons.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <vector>

#include "host/engines/reference/comparison.hpp"
#include "host/engines/registry.hpp"
#include "tests/engines/suite.hpp"
#include "tests/support/gpu.hpp"

namespace winding::test {

class EngineFixture : public testing::Test {
 protected:
  void start(const EngineUnderTest& subject) {
    WINDING_SKIP_WITHOUT_GPU(!subject.lacks_gpu());
    engine = subject.make({.threads = 2});
  }

  std::unique_ptr<Engine> engine;
  std::unique_ptr<Engine> reference_engine = make_reference_engine({});
};

// Run once for each engine.
class EveryEngine : public EngineFixture, public testing::WithParamInterface<EngineUnderTest> {
 protected:
  void SetUp() override { start(GetParam()); }
};

inline testing::AssertionResult agrees(const reference::Fault& fault) {
  return fault ? testing::AssertionFailure() << *fault : testing::AssertionSuccess();
}

// NaN is never the same as anything.
inline testing::AssertionResult same_bits(const std::vector<float>& a,
                                          const std::vector<float>& b) {
  if (a.size() != b.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] || std::signbit(a[i]) != std::signbit(b[i])) {
      return testing::AssertionFailure() << "element " << i << " is " << a[i] << " and " << b[i]
                                         << ", " << a[i] - b[i] << " apart";
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult same_bits(const TrainerState& a, const TrainerState& b) {
  if (a.step != b.step)
    return testing::AssertionFailure() << "steps " << a.step << " and " << b.step;
  if (auto same = same_bits(a.mean, b.mean); !same) return same << " in the mean";
  if (auto same = same_bits(a.square, b.square); !same) return same << " in the square";
  return same_bits(a.weights, b.weights) << " in the weights";
}

}  // namespace winding::test
