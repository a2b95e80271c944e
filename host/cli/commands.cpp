// The table of commands, in the order of the help.
#include "host/cli/commands.hpp"

namespace winding {

std::vector<Command> all_commands() {
  // clang-format off
  return {
      run_command(),
      generate_command(),
      train_command(),
      probe_command(),
      encode_command(),
      predict_command(),
      charge_command(),
      smooth_command(),
      discover_command(),
      denoise_command(),
      resume_command(),
      sweep_command(),
      report_command(),
      bench_command(),
      doctor_command(),
  };
  // clang-format on
}

}  // namespace winding
