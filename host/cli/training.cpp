// The commands that fill a run folder or a sweep's.
#include "winding/training.hpp"

#include "host/cli/commands.hpp"
#include "host/cli/signals.hpp"
#include "host/methods/method.hpp"

namespace winding {
namespace {

Option folder_option() { return {"DIR", "The run folder", Option::Kind::required}; }

// The folder that `option` names, which a signal now gives the time to save.
Storage storage_of(const Invocation& invocation, const std::string& option) {
  const fs::path folder = invocation.text(option);
  allow_time_to_save(folder);
  return {
      .folder = folder, .force = invocation.has("--force"), .spared = invocation.settings_files()};
}

Output output_of(const Summary& summary) {
  return {Json::parse(summary.json, "the results"), summary.text, summary.failure};
}

Command starting_command(const TrainingCommand& offered) {
  return {offered.name,
          offered.summary,
          {{"--out", "The run folder", Option::Kind::required},
           {"--force", "Overwrite an earlier run there", Option::Kind::toggle}},
          [name = offered.name](const Invocation& invocation) {
            return output_of(start(name, invocation.options(), storage_of(invocation, "--out"),
                                   program_callbacks())
                                 .summary);
          }};
}

Output resume_folder(const Invocation& invocation) {
  const auto done =
      carry_on(storage_of(invocation, "DIR"), invocation.options(), program_callbacks());
  const Run* run = std::get_if<Run>(&done);
  return output_of(run != nullptr ? run->summary : std::get<Summary>(done));
}

}  // namespace

std::vector<Command> starting_commands() {
  std::vector<Command> commands;
  for (const LearningMethod* method : all_methods()) {
    for (const TrainingCommand& offered : method->commands())
      commands.push_back(starting_command(offered));
  }
  return commands;
}

Command probe_command() {
  return {"probe",
          "Train the probes on a trained run",
          {folder_option()},
          [](const Invocation& invocation) {
            return output_of(
                probe(storage_of(invocation, "DIR"), invocation.options(), program_callbacks())
                    .summary);
          }};
}

Command resume_command() {
  return {"resume",
          "Carry on a stopped run or sweep, or extend a run to --epochs N",
          {folder_option()},
          resume_folder};
}

Command sweep_command() {
  return {
      "sweep",
      "One run for each combination of the lists in a TOML file",
      {{"FILE", "Settings, some of them lists", Option::Kind::required},
       {"--out", "The folder for the runs; a sweep there is carried on", Option::Kind::required},
       {"--force", "Start every run anew", Option::Kind::toggle}},
      [](const Invocation& invocation) {
        return output_of(sweep(invocation.text("FILE"), storage_of(invocation, "--out"),
                               invocation.flags, invocation.config, program_callbacks()));
      }};
}

Command report_command() {
  return {"report",
          "Write report.html and the figures of a run or a sweep again",
          {{"DIR", "The folder", Option::Kind::required}},
          [](const Invocation& invocation) {
            static_cast<void>(invocation.settings());  // uses none, but refuses bad ones
            return output_of(report(invocation.text("DIR")));
          }};
}

}  // namespace winding
