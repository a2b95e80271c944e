// The table of commands, in the order of the help.
#include "host/cli/commands.hpp"

namespace winding {

std::vector<Command> all_commands() {
  return {
      bench_command(),
      doctor_command(),
  };
}

}  // namespace winding
