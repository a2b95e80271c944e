// Puts the GPU engines' own source through the engine suite, over the doubles.
#include "host/engines/registry.hpp"
#include "tests/engines/suite.hpp"

namespace winding::test {

std::vector<EngineUnderTest> engines_under_test() {
  const auto emulated = [](const std::string& name, bool may_refuse) {
    return EngineUnderTest{
        .label = name,
        .make = [name](const EngineOptions& options) { return make_engine(name, options); },
        .may_refuse = may_refuse,
        .slow = true};
  };
  return {emulated("cudnn", false), emulated("fused", true)};
}

}  // namespace winding::test
