#include "host/runs/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/io/model_file.hpp"
#include "host/methods/autoencoder/autoencoder.hpp"
#include "host/report/page.hpp"
#include "host/report/run_report.hpp"
#include "host/runs/engine_setup.hpp"
#include "host/runs/settings_file.hpp"
#include "host/runs/sweep_folder.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/machine.hpp"
#include "host/system/profile_range.hpp"

namespace winding {
namespace {

// Once training has begun, the weights come from the checkpoint.
bool needs_init(const Checkpoint& checkpoint) {
  const Settings& settings = checkpoint.settings;
  return !settings.init.empty() && settings.command != "probe" &&
         !checkpoint.phases.contains(main_phase(settings));
}

// Records the engine that `auto` took, since the same bits need the same engine.
std::unique_ptr<Engine> prepare(Checkpoint& checkpoint) {
  check_data(checkpoint);
  Settings& settings = checkpoint.settings;
  Demands demands = method_for(settings).demands(settings);
  if (settings.data_facts) demands.advice = "train on a part of " + settings.data;
  if (needs_init(checkpoint)) read_weights(settings.init, demands.needs.front().plan);
  auto engine = engine_for(settings, demands);
  settings.engine = engine->name();
  return engine;
}

FinishedRun perform(TrainingRun& run) {
  const Outcome outcome = method_for(run.settings()).train(run);
  run.save();
  const Json results = results_json(run, outcome);
  const std::optional<RunFolder>& folder = run.folder();
  if (!folder) return {Json(results).set("format_version", kResultsVersion), run.model()};

  if (outcome.analysis) folder->write_analysis(*outcome.analysis);
  const ProfileRange range("report");
  const std::optional<std::string> not_drawn = write_run_report(*folder, results);
  stop_if_asked();  // a signal may have reached gnuplot too
  if (not_drawn) say(*not_drawn + "; to draw the figures later: " + folder->command_line("report"));
  folder->write_results(results);
  return {folder->read_results(), run.model(), with_folder_names(folder->path)};
}

// The caller holds the lock.
FinishedRun execute(const RunFolder& folder, Checkpoint checkpoint, Engine& engine,
                    const RunHooks& hooks) {
  remove_stale_drafts(folder.path);
  remove_stale_drafts(folder.figures());
  folder.write_config(checkpoint.settings);
  TrainingRun run(folder, std::move(checkpoint), engine, hooks);
  const auto advice = [&] {
    return hooks.in_sweep || run.settings().array_data
               ? ""
               : "; to carry on: " + folder.command_line("resume");
  };
  try {
    return perform(run);
  } catch (const Interrupted& stop) {
    run.save();
    throw Interrupted(stop.what() + (", and saved" + advice()));
  } catch (const Diverged&) {
    throw;
  } catch (const RunError& error) {
    throw RunError(error.what() + advice());
  }
}

void require_run(const RunFolder& folder) {
  if (fs::exists(folder.config()) || fs::exists(folder.checkpoint())) return;
  throw InputError(folder.path.string() + (fs::exists(Sweep::config_in(folder.path))
                                               ? " holds a sweep, and not one run"
                                               : " is not a run folder: it has no config.toml"));
}

Checkpoint stored_state(const RunFolder& folder) {
  if (!fs::exists(folder.checkpoint()))
    return {folder.read_config(), {}, folder.read_data_checksum()};
  try {
    return read_checkpoint(folder.checkpoint());
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}. This checkpoint cannot be used; move it away to start again from config.toml",
        error.what()));
  }
}

Settings with_changes(const Settings& stored, const Assignments& changes,
                      const std::optional<ArrayView>& data) {
  Settings base = stored;
  base.threads = std::min(base.threads, usable_cores());  // the run may have moved
  Assignments all = assignments_of(base);
  all.insert(all.end(), changes.begin(), changes.end());
  Settings changed = resolve_settings(all);
  if (changed.preset != stored.preset) {
    throw InputError("the preset of a run that has begun cannot change; it is " + stored.preset);
  }
  changed.command = stored.command;
  changed.use_array(data);
  return changed;
}

void drop_later_phases(Checkpoint& checkpoint) {
  std::erase_if(checkpoint.phases,
                [&](const auto& phase) { return phase.first != main_phase(checkpoint.settings); });
}

void extend(Checkpoint& checkpoint, Settings& wanted) {
  if (wanted.command == "probe") wanted.command = "run";
  drop_later_phases(checkpoint);
  const auto found = checkpoint.phases.find(main_phase(checkpoint.settings));
  if (found == checkpoint.phases.end()) return;
  PhaseState& phase = found->second;
  phase.finished = false;
  if (phase.trainer.step == 0) return;
  if (wanted.schedule != "constant" || wanted.profile_steps > 0) {
    throw InputError(fmt::format(
        "epochs cannot change from {} to {}: {} fixes a run's length from its first step. Only a "
        "run with --schedule constant can be extended; or start a new one from this one with "
        "--init",
        checkpoint.settings.epochs, wanted.epochs,
        wanted.profile_steps > 0 ? "--profile-steps" : "the one-cycle schedule"));
  }
  if (wanted.epochs <= std::ssize(phase.epochs)) {
    throw InputError(fmt::format("--epochs counts from the start, and must be above the {} done",
                                 phase.epochs.size()));
  }
}

// Moves the checkpoint to the wanted settings, so that the run ends as if it had begun with them.
// Returns whether its results will differ.
bool adopt(Checkpoint& checkpoint, Settings wanted, bool may_extend) {
  // Inputs may have moved. check_data holds the data to its checksum.
  Settings& stored = checkpoint.settings;
  if (!stored.data.empty() && !wanted.data.empty()) stored.data = wanted.data;
  if (!stored.init.empty() && !wanted.init.empty() &&
      fs::path(stored.init).filename() == fs::path(wanted.init).filename()) {
    stored.init = wanted.init;
  }
  const std::vector<const SettingField*> changed = differences(checkpoint.settings, wanted);
  for (const SettingField* field : changed) {
    if (field->group == group::probe) {
      drop_later_phases(checkpoint);
    } else if (field->name == "epochs" && may_extend) {
      extend(checkpoint, wanted);
    } else {
      throw InputError(fmt::format("{} cannot change from {} to {} in a run that has begun",
                                   field->name, to_text(field->value_in(checkpoint.settings)),
                                   to_text(field->value_in(wanted))));
    }
  }
  checkpoint.settings = std::move(wanted);
  return !changed.empty();
}

Settings stored_settings(const RunFolder& folder, const Checkpoint& checkpoint) {
  return fs::exists(folder.config()) ? folder.read_config() : checkpoint.settings;
}

FinishedRun reopen(const RunFolder& folder, Checkpoint checkpoint, const RunHooks& hooks) {
  require_storable(checkpoint.settings);
  require_data(checkpoint.settings);
  Settings still_read = checkpoint.settings;
  if (!needs_init(checkpoint)) still_read.init.clear();  // the run may have taken that name since
  spare_inputs(inputs_of(still_read), folder.outputs());
  refuse_foreign_files(folder, /*begun=*/true);
  const auto engine = prepare(checkpoint);
  fs::remove(folder.results());
  remove_page(folder.path);
  return execute(folder, std::move(checkpoint), *engine, hooks);
}

void refuse_overwrite(const RunFolder& folder, bool force) {
  refuse_foreign_files(folder, /*begun=*/false);
  if (force || !folder.holds_a_run()) return;
  throw InputError(
      fmt::format("{} already holds a run; carry on with `{}`, or add --force to overwrite it",
                  folder.path.string(), folder.command_line("resume")));
}

}  // namespace

Options command_defaults(const std::string& name) {
  for (const LearningMethod* method : all_methods()) {
    for (const TrainingCommand& command : method->commands()) {
      if (command.name != name) continue;
      return command.preset.empty() ? Options{} : Options{{"preset", command.preset}};
    }
  }
  throw InputError("'" + name + "' is no command that starts a run");
}

FinishedRun run_in_memory(Settings settings) {
  Checkpoint checkpoint{std::move(settings)};
  const auto engine = prepare(checkpoint);
  TrainingRun run(std::nullopt, std::move(checkpoint), *engine, {});
  return perform(run);
}

FinishedRun start_run(const RunFolder& folder, Settings settings, bool force,
                      const RunHooks& hooks) {
  require_storable(settings);
  if (fs::exists(folder.path) && !fs::is_directory(folder.path)) {
    throw InputError(folder.path.string() + " exists and is not a folder");
  }
  if (fs::exists(Sweep::config_in(folder.path))) {
    throw InputError(folder.path.string() + " holds a sweep; a run needs a folder of its own");
  }
  if (folder.holds_a_run()) {
    const FolderLock lock(folder.path);  // a live run is the first thing to report
  }
  spare_inputs(inputs_of(settings), folder.outputs());
  refuse_overwrite(folder, force);
  Checkpoint checkpoint{std::move(settings)};
  const auto engine = prepare(checkpoint);
  make_folder(folder.path);
  return in_folder(folder.path, [&](const fs::path& path) {
    const RunFolder held{path};
    const FolderLock lock(path);
    refuse_overwrite(held, force);
    remove_run(held);
    return execute(held, std::move(checkpoint), *engine, hooks);
  });
}

void refuse_foreign_files(const RunFolder& folder, bool begun) {
  for (const fs::path& file : folder.files()) {
    if (!begun || file != folder.config()) refuse_foreign(file);
  }
}

void remove_run(const RunFolder& folder) {
  remove_if_own(folder.results());  // first, since it marks the run as finished
  remove_page(folder.path);
  std::ranges::for_each(folder.files(), remove_if_own);
}

FinishedRun resume_run(const RunFolder& folder, const Assignments& changes, const RunHooks& hooks,
                       const std::optional<ArrayView>& data) {
  require_run(folder);
  const FolderLock lock(folder.path);
  Checkpoint checkpoint = stored_state(folder);
  const Settings stored = stored_settings(folder, checkpoint);
  const bool changed = adopt(checkpoint, with_changes(stored, changes, data), true);
  const bool has_model = fs::exists(folder.model());
  // `probe` reads model.npz, and `run` writes it again from the checkpoint.
  if (!has_model && checkpoint.settings.command == "probe") checkpoint.settings.command = "run";
  if (changed || !fs::exists(folder.results()) || !has_model) {
    return reopen(folder, std::move(checkpoint), hooks);
  }
  if (checkpoint.settings.data != stored.data) {
    require_storable(checkpoint.settings);
    check_data(checkpoint);
    folder.write_config(checkpoint.settings);
  }
  say(folder.path.string() + " has already finished");
  return {folder.read_results(), read_model(folder.model()), with_folder_names(folder.path)};
}

FinishedRun probe_run(const RunFolder& folder, const Assignments& changes,
                      const std::optional<ArrayView>& data) {
  require_run(folder);
  const FolderLock lock(folder.path);
  Checkpoint checkpoint = stored_state(folder);
  const Settings stored = stored_settings(folder, checkpoint);
  if (const LearningMethod& method = method_for(stored); &method != &autoencoder_method()) {
    throw InputError(fmt::format("{} holds a run of `{}`, which has no probes",
                                 folder.path.string(), method.commands().front().name));
  }
  const auto main = checkpoint.phases.find(main_phase(checkpoint.settings));
  if (!fs::exists(folder.model()) || stored.epochs != checkpoint.settings.epochs ||
      (main != checkpoint.phases.end() && !main->second.finished)) {
    throw InputError("the autoencoder has not finished training; first run: " +
                     folder.command_line("resume"));
  }
  adopt(checkpoint, with_changes(stored, changes, data), false);
  require_data(checkpoint.settings);
  check_data(checkpoint);
  read_weights(folder.model(), autoencoder_for(checkpoint.settings));
  if (fs::exists(folder.results())) drop_later_phases(checkpoint);
  checkpoint.settings.command = "probe";
  return reopen(folder, std::move(checkpoint), {});
}

}  // namespace winding
