// `winding bench`: times each task on each usable engine.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <set>
#include <sstream>

#include "host/bench/cpu_peak.hpp"
#include "host/bench/summary.hpp"
#include "host/cli/commands.hpp"
#include "host/core/errors.hpp"
#include "host/core/machine.hpp"
#include "host/core/text.hpp"
#include "host/engines/registry.hpp"

namespace winding {
namespace {

constexpr int kFormatVersion = 1;

// The words of a flag's list. A setting of the same name in the --config file stands in for it.
std::vector<std::string> words_of(const Invocation& invocation, const std::string& name,
                                  std::string otherwise) {
  for (const Assignment& assignment : invocation.assignments()) {
    if (assignment.field->name == name) otherwise = to_text(assignment.value);
  }
  std::string list = invocation.text("--" + name, otherwise);
  std::replace(list.begin(), list.end(), ',', ' ');
  std::istringstream stream(list);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  if (words.empty()) throw InputError("--" + name + " lists nothing");
  return words;
}

std::set<int> numbers_of(const Invocation& invocation, const std::string& name,
                         const std::string& otherwise, int lowest, int highest) {
  std::set<int> numbers;
  for (const std::string& word : words_of(invocation, name, otherwise)) {
    int number = 0;
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr != end || number < lowest ||
        number > highest) {
      throw InputError(fmt::format("--{} takes whole numbers from {} to {}, not '{}'", name, lowest,
                                   highest, word));
    }
    numbers.insert(number);
  }
  return numbers;
}

int number_of(const Invocation& invocation, const std::string& name, const std::string& otherwise,
              int highest) {
  const std::set<int> numbers = numbers_of(invocation, name, otherwise, 1, highest);
  if (numbers.size() > 1) throw InputError("--" + name + " takes one number");
  return *numbers.begin();
}

std::set<Task> tasks_of(const Invocation& invocation) {
  const std::vector<std::string> names(kTaskNames.begin(), kTaskNames.end());
  std::set<Task> tasks;
  for (const std::string& word :
       words_of(invocation, "task", "generate train ensemble probe encode predict")) {
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end())
      throw InputError("unknown task '" + word + "'" + suggestion(word, names));
    tasks.insert(static_cast<Task>(found - names.begin()));
  }
  return tasks;
}

std::vector<BenchCase> cases_of(const Invocation& invocation, const Settings& settings) {
  if (settings.is_circular()) throw InputError("bench times the paper's architecture only");
  const bool slow = settings.engine == "reference";
  const RingRecipe paper{.seed = static_cast<std::uint64_t>(settings.seed)};
  const auto batches =
      numbers_of(invocation, "batch", slow ? "10" : "10,63,1050,10500", 1, 10'000'000);
  const auto lengths = numbers_of(invocation, "sites", slow ? "128" : "128,1280",
                                  fewest_sites(paper.max_segments), 1 << 16);
  const auto ensembles = numbers_of(invocation, "models", "1,16,64", 1, 1024);
  const int per_pattern = number_of(invocation, "per-pattern", slow ? "10" : "1000", 10'000'000);

  std::vector<BenchCase> cases;
  const auto add = [&](Task task, int sites, int batch, int models = 1) {
    BenchCase setup{task, settings.autoencoder(), paper, settings.probe_width, batch, models};
    setup.model.sites = setup.rings.sites = sites;
    // Longer rings come in smaller numbers, but always fill a batch.
    setup.rings.per_pattern =
        std::max(ceil_div<std::int64_t>(std::int64_t{per_pattern} * *lengths.begin(), sites),
                 ceil_div<std::int64_t>(batch, paper.patterns()));
    cases.push_back(setup);
  };
  for (const Task task : tasks_of(invocation)) {
    for (const int sites : lengths) {
      if (task == Task::train) {
        for (const int batch : batches) add(task, sites, batch);
      } else if (task != Task::ensemble) {
        add(task, sites, task == Task::probe ? settings.probe_batch : 0);
      } else if (sites == *lengths.begin()) {
        for (const int models : ensembles) add(task, sites, *batches.begin(), models);
      }
    }
  }
  return cases;
}

void check_memory(const Engine& engine, const BenchCase& setup) {
  constexpr double kCopiesOfWeights = 8;  // moments, gradients and the engine's own layouts
  double floats = 4.0 * setup.rings.sites * static_cast<double>(setup.rings.count());
  for (const Plan& plan : setup.plans()) {
    floats += kCopiesOfWeights * setup.models * static_cast<double>(plan.parameter_count());
  }
  const auto free = static_cast<double>(engine.free_memory());
  if (floats * sizeof(float) <= free) return;
  throw InputError(fmt::format("{} needs {} of memory, and {} is free",
                               describe(engine.name(), setup), bytes_text(floats * sizeof(float)),
                               bytes_text(free)));
}

// The one that was named, or all that start here but the reference.
std::vector<std::unique_ptr<Engine>> engines_of(const Settings& settings,
                                                std::vector<std::string>& left_out) {
  std::vector<std::unique_ptr<Engine>> engines;
  for (const std::string& name : engine_names()) {
    if (settings.engine != name && (settings.engine != "auto" || name == "reference")) continue;
    try {
      engines.push_back(make_engine(name, settings.engine_options()));
    } catch (const RunError& error) {
      if (settings.engine == name) throw;
      left_out.emplace_back(error.what());
    }
  }
  if (engines.empty()) throw RunError(left_out.back());
  return engines;
}

std::optional<std::string> first_refusal(const Engine& engine, const BenchCase& setup) {
  for (const Plan& plan : setup.plans()) {
    if (auto refusal = engine.refusal(plan)) return refusal;
  }
  return std::nullopt;
}

// Times the processor's peak too, and notes both in the output.
void note_processor(const Engine& engine, const Settings& settings, BenchSummary& summary,
                    Output& output) {
  const bool on_gpu = runs_on_gpu(engine.name());
  const GpuInfo gpu = on_gpu ? list_gpus().at(settings.device) : GpuInfo{};
  const double peak = on_gpu ? gpu.peak_flops : cpu_peak_flops(settings.threads);
  summary.peak_flops[engine.name()] = peak;
  const std::string key = on_gpu ? "gpu" : "cpu";
  if (output.json.has(key)) return;
  const std::string name = on_gpu ? gpu.name : cpu_name();
  output.json.set(key, Json::object({{"name", name}, {"peak_flops", peak}}));
  output.text +=
      fmt::format("{}{}: peak {:.0f} GFLOP/s in float32\n", name,
                  on_gpu ? "" : fmt::format(", --threads {}", settings.threads), peak / 1e9);
}

void save(const fs::path& folder, const BenchSummary& summary, Output& output) {
  write_file(folder / "bench.json", output.json.dump(2) + "\n");
  output.text += "Wrote " + (folder / "bench.json").string() + "\n";
  const Figure chart = summary.chart();
  if (chart.series.empty()) return;
  output.text +=
      write_figure(folder, chart).value_or("Wrote " + (folder / (chart.name + ".svg")).string()) +
      "\n";
}

Output bench(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  const std::vector<BenchCase> cases = cases_of(invocation, settings);
  const double seconds = number_of(invocation, "milliseconds", "250", 3'600'000) / 1e3;
  const fs::path folder = invocation.text("--out");
  if (!folder.empty() && fs::exists(folder / "bench.json") && !invocation.has("--force")) {
    throw InputError((folder / "bench.json").string() + " exists; --force replaces it");
  }
  std::vector<std::string> left_out;
  const auto engines = engines_of(settings, left_out);
  for (const auto& engine : engines) {
    for (const BenchCase& setup : cases) check_memory(*engine, setup);
  }
  if (!folder.empty()) make_folder(folder);

  Output output{Json::object({{"format_version", kFormatVersion},
                              {"commit", build_commit()},
                              {"threads", settings.threads}})};
  BenchSummary summary;
  for (const auto& engine : engines) note_processor(*engine, settings, summary, output);
  const bool cpu_ensembles = invocation.has("--task") || invocation.has("--models");
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (i == 0 || cases[i].task != cases[i - 1].task) {
      std::cerr << "Timing " << kTaskNames[static_cast<int>(cases[i].task)] << "\n";
    }
    for (const auto& engine : engines) {
      const std::string name = describe(engine->name(), cases[i]);
      if (cases[i].task == Task::ensemble && !runs_on_gpu(engine->name()) && !cpu_ensembles)
        continue;
      if (const auto refusal = first_refusal(*engine, cases[i])) {
        left_out.push_back(name + ": " + *refusal);
        continue;
      }
      const Measurement& row = summary.rows.emplace_back(measure(*engine, cases[i], seconds));
      if (row.fault && !output.failure)
        output.failure = "wrong answers in " + name + ": " + *row.fault;
    }
  }

  output.json.set("rows", summary.json()).set("left_out", left_out);
  output.text += fmt::format("\n{}", summary.table());
  for (const std::string& reason : left_out) output.text += "Left out: " + reason + "\n";
  if (!folder.empty()) save(folder, summary, output);
  return output;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Time generation, training, the probes, encoding and prediction",
          {Group::model},
          {{"--task", "Some of generate,train,ensemble,probe,encode,predict [all]"},
           {"--batch", "The autoencoder's batch sizes [10,63,1050,10500]"},
           {"--sites", "Ring lengths [128,1280]"},
           {"--models", "Sizes of the ensembles that a GPU trains together [1,16,64]"},
           {"--per-pattern", "Rings of each pattern, at the shortest length [1000]"},
           {"--milliseconds", "The time for one row's five repeats [250]"},
           {"--out", "A folder for bench.json and the chart"},
           {"--force", "Replace the results in that folder", Option::Kind::toggle}},
          bench};
}

}  // namespace winding
