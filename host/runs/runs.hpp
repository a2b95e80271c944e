// Starts a run, in memory or in a folder, or carries one on.
#pragma once

#include "host/runs/training_run.hpp"

namespace winding {

struct FinishedRun {
  Json results;  // as in results.json
  Model model;
  fs::path folder;  // under the name that it has at the end; empty for a run in memory
};

// The preset of a command that starts a run, if it has its own. Throws InputError for any other.
Options command_defaults(const std::string& name);

// `settings.command` names the method.
FinishedRun run_in_memory(Settings settings);

// Bad settings leave no folder behind. `force` removes the files of an earlier run.
FinishedRun start_run(const RunFolder& folder, Settings settings, bool force,
                      const RunHooks& hooks = {});

// `changes` may name machine and probe settings, the data's new path, and more epochs where the
// schedule allows. Edits to config.toml count as changes too. The caller holds the folder.
FinishedRun resume_run(const RunFolder& folder, const Assignments& changes,
                       const RunHooks& hooks = {}, const std::optional<ArrayView>& data = {});

// Throws InputError if a file of the user's has the name of one that a run writes. A run that has
// `begun` may have a config.toml of the user's.
void refuse_foreign_files(const RunFolder& folder, bool begun);

// Removes the files that a run wrote, and no others. The caller holds the lock.
void remove_run(const RunFolder& folder);

// Trains the probes anew on the folder's model.npz. The caller holds the folder.
FinishedRun probe_run(const RunFolder& folder, const Assignments& changes,
                      const std::optional<ArrayView>& data = {});

}  // namespace winding
