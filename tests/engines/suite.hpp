// The suite that holds every engine to the reference. A test program links winding_engine_suite
// and defines engines_under_test().
#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "host/core/engine.hpp"

namespace winding::test {

struct EngineUnderTest {
  std::string label;  // in the tests' names: letters, digits and underscores
  std::function<std::unique_ptr<Engine>(const EngineOptions&)> make;
  bool lacks_gpu = false;   // it needs a GPU, and there is none
  bool may_refuse = false;  // it need not support any plan but the paper's
  bool slow = false;        // it gets only the small cases, as under emulation
};

inline std::ostream& operator<<(std::ostream& out, const EngineUnderTest& engine) {
  return out << engine.label;
}

std::vector<EngineUnderTest> engines_under_test();

}  // namespace winding::test
