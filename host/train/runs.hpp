// Starts a run in a folder, or carries one on. Each call returns the contents of results.json.
#pragma once

#include "host/train/training_run.hpp"

namespace winding {

// `settings.command` names the experiment. Bad settings leave no folder behind. `force` removes the
// files of an earlier run.
Json start_run(const RunFolder& folder, Settings settings, bool force, const RunHooks& hooks = {});

// `changes` may name machine and probe settings, and more epochs where the schedule allows. Edits
// to config.toml count as changes too.
Json resume_run(const RunFolder& folder, const Assignments& changes, const RunHooks& hooks = {});

// Removes the files that a run wrote, and no others. The caller holds the lock.
void remove_run(const RunFolder& folder);

// Trains the probes anew on the folder's model.npz.
Json probe_run(const RunFolder& folder, const Assignments& changes);

}  // namespace winding
