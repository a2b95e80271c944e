// Puts every engine in the registry through the suite.
#include "host/engines/registry.hpp"
#include "tests/engines/suite.hpp"

namespace winding::test {

std::vector<EngineUnderTest> engines_under_test() {
  std::vector<EngineUnderTest> engines;
  for (const std::string& name : engine_names()) {
    engines.push_back({
        .label = name,
        .make = [name](const EngineOptions& options) { return make_engine(name, options); },
        .lacks_gpu = runs_on_gpu(name) && list_gpus().empty(),
        .may_refuse = name == "fused",
        .slow = name == "reference",
    });
  }
  return engines;
}

}  // namespace winding::test
