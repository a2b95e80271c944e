// The commands that fill a run folder: `run`, its halves `train` and `probe`, and `discover`.
#include "host/cli/commands.hpp"
#include "host/report/run_report.hpp"
#include "host/train/runs.hpp"

namespace winding {
namespace {

Command starting_command(const std::string& name, const std::string& summary,
                         Output (*run)(const Invocation&)) {
  return {name,
          summary,
          {Group::data, Group::input, Group::model, Group::training, Group::probe},
          {{"--out", "The run folder", Option::Kind::required},
           {"--force", "Overwrite an earlier run there", Option::Kind::toggle}},
          run};
}

Output start(const Invocation& invocation, const std::string& command) {
  const RunFolder folder{invocation.text("--out")};
  Settings settings = invocation.settings();
  settings.command = command;
  const Json results = start_run(folder, settings, invocation.has("--force"));
  return {results, run_summary(folder, results)};
}

Output probe(const Invocation& invocation) {
  const RunFolder folder{invocation.text("DIR")};
  const Json results = probe_run(folder, invocation.assignments());
  return {results, run_summary(folder, results)};
}

}  // namespace

Command run_command() {
  return starting_command("run", "Generate rings, train the autoencoder, probe it and report",
                          [](const Invocation& invocation) { return start(invocation, "run"); });
}

Command train_command() {
  return starting_command("train", "Train the autoencoder alone",
                          [](const Invocation& invocation) { return start(invocation, "train"); });
}

Command discover_command() {
  Command command =
      starting_command("discover", "Learn the charge with no labels",
                       [](const Invocation& invocation) { return start(invocation, "discover"); });
  command.groups = {Group::data, Group::input, Group::discovery};
  command.single_settings = {"epochs",   "batch",         "lr",         "optimizer",
                             "schedule", "eval-every",    "data",       "holdout",
                             "init",     "profile-steps", "no-controls"};
  command.preset = "discover";
  return command;
}

Command probe_command() {
  return {"probe",
          "Train the probes on a trained run",
          {Group::probe},
          {{"DIR", "The run folder", Option::Kind::required}},
          probe};
}

}  // namespace winding
