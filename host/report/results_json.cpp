// A run's outcome in the form of results.json.
#include "host/report/run_report.hpp"
#include "host/system/machine.hpp"

namespace winding {
namespace {

Json data_json(const DataSummary& data) {
  Json json = Json::object({{"file", data.file},
                            {"checksum", data.facts.checksum},
                            {"sites", data.facts.sites},
                            {"labels", data.facts.has_labels},
                            {"training_samples", data.facts.train_count}});
  Json left_out = Json::array();
  for (const auto& [ring, reason] : data.left_out) {
    left_out.push(Json::object({{"ring", ring}, {"reason", reason}}));
  }
  return json.set("left_out", left_out);
}

// Each group's shares by name, and under `intervals` their ends in the same form.
void add_shares(const Outcome& outcome, Json& results) {
  Json intervals = Json::object();
  if (outcome.accuracy) {
    results.set("accuracy", outcome.accuracy->value());
    intervals.set("accuracy", outcome.accuracy->interval());
  }
  for (const auto& [group, shares] : {std::pair{"accuracy", outcome.probes},
                                      {"controls", outcome.controls},
                                      {"shortcuts", outcome.shortcuts}}) {
    if (shares.empty()) continue;
    Json values = Json::object();
    Json ends = Json::object();
    for (const auto& [name, share] : shares) {
      values.set(name, share.value());
      ends.set(name, share.interval());
    }
    results.set(group, values);
    intervals.set(group, ends);
  }
  if (!intervals.keys().empty()) results.set("intervals", intervals);
}

void add_costs(const TrainingRun& run, Json& results) {
  Json seconds = Json::object();
  Json launches = Json::object();
  for (const auto& [name, phase] : run.phases()) {
    double total = 0;
    for (const EpochRecord& epoch : phase.epochs) total += epoch.seconds;
    seconds.set(name, total);
    launches.set(name, phase.gpu_steps == 0 ? Json()
                                            : Json(static_cast<double>(phase.launches) /
                                                   static_cast<double>(phase.gpu_steps)));
  }
  results.set("training_seconds", seconds);
  if (runs_on_gpu(run.settings().engine)) results.set("launches_per_step", launches);
}

}  // namespace

Json results_json(const TrainingRun& run, const Outcome& outcome) {
  const Settings& settings = run.settings();
  Json results = Json::object({{"engine", settings.engine},
                               {"version", build_version()},
                               {"commit", build_commit()},
                               {"hardware", hardware_of(run.engine(), settings)},
                               {"parameters", run.model().network.plan.parameter_count()},
                               {"test_samples", outcome.test_samples},
                               {"test_loss", outcome.test_loss}});
  if (run.data) results.set("data", data_json(*run.data));
  add_shares(outcome, results);
  for (const std::string& key : outcome.details.keys()) results.set(key, outcome.details.at(key));
  add_costs(run, results);
  if (settings.profile_steps > 0) results.set("profile_steps", settings.profile_steps);
  return results;
}

}  // namespace winding
