// Checks on what a command is about to write.
#pragma once

#include <utility>
#include <vector>

#include "host/cli/command.hpp"
#include "host/runs/ownership.hpp"

namespace winding {

// --out, and --force for what claim_file refuses.
std::vector<Option> output_options(std::vector<Option> others, Option::Kind kind,
                                   const std::string& help = "The .npz file to write");

// The file that `option` names, or nothing without that option. Throws
// InputError for an input, and without --force for any file but an earlier command's output.
fs::path claim_file(const Invocation& invocation, const std::string& option);
// The same for files in a folder that `option` names.
void claim_files(const Invocation& invocation, const std::string& option, const Paths& files);

// The same for --out. It also refuses a folder, and a name with an ending that is neither
// .npz nor one of the `others`.
fs::path output_file(const Invocation& invocation, std::vector<std::string> others = {});

bool is_csv(const fs::path& file);

// Makes that only now, so that a command that is refused leaves none.
const fs::path& with_its_folder(const fs::path& file);

// Makes the folder of `bench --out`. Throws InputError if that or --export would replace a foreign
// file, an input or a run's model.
struct ShippedPlan;
void claim_bench_folders(const Invocation& invocation,
                         const std::vector<std::pair<ShippedPlan, Settings>>& plans);

}  // namespace winding
