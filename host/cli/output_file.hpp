// The .npz file that a command writes at --out.
#pragma once

#include <vector>

#include "host/cli/command.hpp"
#include "host/io/files.hpp"

namespace winding {

// --out, and --force for what output_file refuses.
std::vector<Option> output_options(std::vector<Option> others, Option::Kind kind);

// Makes its folder. Throws InputError for a folder, for a name that promises a format that the
// command does not write, and without --force for one of `inputs` or a file of a run folder.
fs::path output_file(const Invocation& invocation, const std::vector<fs::path>& inputs = {},
                     bool writes_ovf = false);

}  // namespace winding
