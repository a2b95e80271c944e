// The check that a GPU engine passes before a run trusts it.
#pragma once

#include <optional>
#include <string>

#include "host/engines/registry.hpp"

namespace winding {

// How the engine's outputs, or one step's loss, gradient and update, differ from the reference's.
// Nothing if they agree.
std::optional<std::string> startup_fault(Engine& engine, const Need& need);

}  // namespace winding
