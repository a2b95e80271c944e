// `discover`: a charge that is learned with no labels.
#pragma once

#include "host/methods/method.hpp"

namespace winding {

const LearningMethod& discover_method();

// In report.cpp.
std::vector<std::string> discovery_findings(const Json& results);
// The rings on each level, then the scores; either may be empty.
std::vector<TextRows> discovery_tables(const Json& results);
std::vector<Section> discovery_sections(const StoredResults& stored);

}  // namespace winding
