// Each command's entry, from the file of its name.
#pragma once

#include "host/cli/command.hpp"

namespace winding {

Command bench_command();
Command doctor_command();

}  // namespace winding
