// Each command's entry in the table.
#pragma once

#include "host/cli/command.hpp"
#include "host/io/files.hpp"

namespace winding {

Command run_command();
Command generate_command();
Command train_command();
Command probe_command();
Command encode_command();
Command predict_command();
Command resume_command();
Command sweep_command();
Command report_command();
Command bench_command();
Command doctor_command();

// Starts or carries on the sweep that `toml` describes, for `sweep` and `resume`.
Output sweep_output(const Invocation& invocation, const fs::path& toml, const fs::path& folder);

}  // namespace winding
