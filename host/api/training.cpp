// Runs and sweeps, as the public calls.
#include "winding/training.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "host/api/conversions.hpp"
#include "host/report/run_report.hpp"
#include "host/report/scores.hpp"
#include "host/runs/runs.hpp"
#include "host/runs/sweep.hpp"
#include "host/system/held_folder.hpp"

namespace winding {
namespace {

Accuracy accuracy_of(const Json& share, const Json& interval) {
  const Score score = score_from("", share.number(), interval);
  return {score.value, score.low, score.high};
}

// From the form of results.json, since a run that has finished before has no other.
Results results_of(const Json& json) {
  Results results{json.at("engine").text(), json.at("parameters").integer(0, INT64_MAX),
                  json.at("test_samples").integer(0, INT64_MAX), json.at("test_loss").number()};
  const auto keys = [&](const char* group) {
    return json.has(group) && json.at(group).is_object() ? json.at(group).keys()
                                                         : std::vector<std::string>{};
  };
  const auto share = [&](const char* group, const std::string& key) {
    return accuracy_of(json.at(group).at(key), json.at("intervals").at(group).at(key));
  };
  for (const auto& key : keys("controls")) results.controls[key] = share("controls", key);
  for (const auto& key : keys("shortcuts")) results.shortcuts[key] = share("shortcuts", key);
  for (const auto& key : keys("accuracy"))
    results.accuracy = results.probes[key] = share("accuracy", key);
  if (json.has("accuracy") && results.probes.empty()) {
    results.accuracy = accuracy_of(json.at("accuracy"), json.at("intervals").at("accuracy"));
  }
  for (const auto& key : keys("smoothers")) {
    const Json smoother = json.at("smoothers").at(key);
    results.smoothers[key] = accuracy_of(smoother.at("share"), smoother.at("interval"));
    if (key == "model") results.accuracy = results.smoothers[key];
  }
  for (const auto& key : keys("training_seconds")) {
    results.training_seconds[key] = json.at("training_seconds").at(key).number();
  }
  return results;
}

Run public_run(FinishedRun run) {
  return {results_of(run.results),
          {std::make_shared<const Model>(std::move(run.model)),
           run.folder.empty() ? "the model" : run.folder.string()},
          {run_summary(run.folder, run.results), run.results.dump()}};
}

Run in_stored_run(const Storage& storage, const auto& work) {
  return in_folder(storage.folder, [&](const fs::path& path) {
    spare_inputs(storage.spared, RunFolder{path}.outputs());
    return public_run(work(RunFolder{path}));
  });
}

Summary report_on(const Sweep& sweep) {
  for (const fs::path& file : {sweep.table(), sweep.csv(), sweep.page()}) refuse_foreign(file);
  const SweepReport report = report_sweep(sweep);
  Summary summary{report.text, report.json.dump(), report.not_drawn};
  for (const SweepMember& member : sweep.members) {
    if (!member.finished()) continue;
    if (auto reason = write_run_report(member.folder, member.folder.read_results())) {
      summary.failure = std::move(reason);
    }
  }
  return summary;
}

Summary report_on(const RunFolder& folder) {
  if (!folder.holds_a_run()) throw InputError(folder.path.string() + " is not a run folder");
  const bool finished = fs::exists(folder.results());
  const Json results = finished ? folder.read_results() : Json::object();
  return {finished ? run_summary(folder.path, results)
                   : "The run has not finished; its loss so far is in " +
                         with_folder_names(folder.page()) + "\n",
          results.dump(), write_run_report(folder, results)};
}

}  // namespace

Run start(const std::string& command, const Options& options, const Storage& storage,
          const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  Options all = command_defaults(command);
  all.insert(all.end(), options.begin(), options.end());
  Settings settings = settings_for(all, storage.data ? Input(*storage.data) : Input());
  settings.command = command;
  if (storage.data && !settings.data.empty() && settings.data != kArrayData) {
    throw InputError("give an array or the setting `data`, and not both");
  }
  settings.use_array(storage.data);
  if (storage.folder.empty()) return public_run(run_in_memory(settings));
  const RunFolder folder{storage.folder};
  spare_inputs(storage.spared, folder.outputs());
  return public_run(start_run(folder, settings, storage.force));
}

Run resume(const Storage& storage, const Options& changes, const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  return in_stored_run(storage, [&](const RunFolder& folder) {
    return resume_run(folder, assignments_of(changes), {}, storage.data);
  });
}

Run probe(const Storage& storage, const Options& changes, const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  return in_stored_run(storage, [&](const RunFolder& folder) {
    return probe_run(folder, assignments_of(changes), storage.data);
  });
}

Summary sweep(const fs::path& file, const Storage& storage, const Options& changes,
              const Options& defaults, const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  if (storage.folder.empty()) throw InputError("a sweep needs a folder");
  if (storage.data) throw InputError("a sweep takes its data from a file, by the setting `data`");
  const Sweep runs =
      read_sweep(file, storage.folder, assignments_of(defaults), assignments_of(changes));
  const Rank rank = launcher_rank(std::getenv);
  const auto [tried, report] = run_sweep(runs, rank, storage.force, storage.spared);
  Summary summary{report.text, report.json.dump()};
  // mpirun kills every rank when one fails, so only the last rank to finish may.
  if (rank.size > 1 && (!report.remaining.empty() || tried == 0)) return summary;
  if (!report.failures.empty()) {
    summary.failure = fmt::format("{} of {} runs failed:\n  {}", report.failures.size(),
                                  runs.members.size(), fmt::join(report.failures, "\n  "));
  } else if (!report.remaining.empty()) {
    summary.failure = "some runs could not finish";
  }
  return summary;
}

std::variant<Run, Summary> carry_on(const Storage& storage, const Options& changes,
                                    const Callbacks& callbacks) {
  const fs::path lists = Sweep::config_in(storage.folder);
  if (fs::exists(lists)) return sweep(lists, storage, changes, {}, callbacks);
  return resume(storage, changes, callbacks);
}

Summary report(const fs::path& folder) {
  return in_folder(folder, [](const fs::path& path) {
    const fs::path config = Sweep::config_in(path);
    return fs::exists(config) ? report_on(read_sweep(config, path)) : report_on(RunFolder{path});
  });
}

}  // namespace winding
