// `winding bench`: times each task on each usable engine.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

#include "host/bench/tasks.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/cli/terminal.hpp"
#include "host/engines/registry.hpp"
#include "host/methods/autoencoder/autoencoder.hpp"
#include "host/methods/method.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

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
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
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

// The places among `names` of those that a flag lists. `all` is the default.
std::set<std::size_t> places_of(const Invocation& invocation, const std::string& flag,
                                const std::vector<std::string>& names) {
  const std::vector<std::string> words = words_of(invocation, flag, "all");
  std::set<std::size_t> places;
  for (const std::string& word : words == std::vector<std::string>{"all"} ? names : words) {
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end())
      throw InputError(fmt::format("unknown {} '{}'{}", flag, word, suggestion(word, names)));
    places.insert(found - names.begin());
  }
  return places;
}

std::vector<std::string> plan_names() {
  std::vector<std::string> names;
  for (const ShippedPlan& plan : shipped_plans()) names.push_back(plan.name);
  return names;
}

using PlanCase = std::pair<ShippedPlan, Settings>;

std::vector<PlanCase> plans_of(const Invocation& invocation) {
  const bool wanted = invocation.has("--plan");
  for (const std::string flag : {"--task", "--models"}) {
    if (wanted && invocation.has(flag)) throw InputError(flag + " does not go with --plan");
  }
  for (const std::string flag : {"--variant", "--export"}) {
    if (!wanted && invocation.has(flag)) throw InputError(flag + " needs --plan");
  }
  if (!wanted) return {};
  Assignments changes = invocation.assignments();
  for (const std::string name : {"batch", "sites", "per-pattern"}) {
    if (!invocation.has("--" + name)) continue;
    const Assignment change{&find_setting(name, ""), invocation.text("--" + name)};
    changes.push_back(change);
  }
  std::vector<PlanCase> plans;
  for (const std::size_t place : places_of(invocation, "plan", plan_names())) {
    plans.emplace_back(shipped_plans()[place], shipped_plans()[place].settings(changes));
  }
  return plans;
}

std::vector<BenchCase> cases_of(const Invocation& invocation, const Settings& settings) {
  const auto& own = settings.part<AutoencoderSettings>();
  if (own.is_circular()) {
    throw InputError("bench's tasks time the paper's architecture only; --plan times the others");
  }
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
    BenchCase setup{task, autoencoder_spec(settings), paper, own.probe_width, batch, models};
    setup.model.sites = setup.rings.sites = sites;
    // Longer rings come in smaller numbers, but always fill a batch.
    setup.rings.per_pattern =
        std::max(ceil_div<std::int64_t>(std::int64_t{per_pattern} * *lengths.begin(), sites),
                 ceil_div<std::int64_t>(batch, paper.patterns()));
    cases.push_back(setup);
  };
  for (const std::size_t place :
       places_of(invocation, "task", {kTaskNames.begin(), kTaskNames.end()})) {
    const auto task = static_cast<Task>(place);
    for (const int sites : lengths) {
      if (task == Task::train) {
        for (const int batch : batches) add(task, sites, batch);
      } else if (task != Task::ensemble) {
        add(task, sites, task == Task::probe ? own.probe_batch : 0);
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
  for (const Need& need : setup.needs()) {
    floats += kCopiesOfWeights * setup.models * static_cast<double>(need.plan.parameter_count());
  }
  require_memory(describe(engine.name(), setup), floats * sizeof(float), engine.free_memory());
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
  const std::string drawn = "Wrote " + (folder / (chart.name + ".svg")).string();
  output.text += write_figures(folder, {chart}).value_or(drawn) + "\n";
}

// `own` is the engine's own choice, whose name is empty, and `others` is all that it offers.
std::vector<std::string> variants_of(const Invocation& invocation,
                                     const std::vector<std::string>& offered) {
  std::vector<std::string> variants;
  for (const std::string& word : words_of(invocation, "variant", "own")) {
    if (word == "others") {
      variants.insert(variants.end(), offered.begin(), offered.end());
    } else {
      variants.push_back(word == "own" ? "" : word);
    }
  }
  return variants;
}

void time_plan(const Invocation& invocation, const PlanCase& shipped, Engine& engine,
               double seconds, BenchSummary& summary, std::vector<std::string>& left_out) {
  const auto& [plan, settings] = shipped;
  const std::string name = plan.name + " on " + engine.name() + ": ";
  const auto leave_out = [&](const std::string& why) {
    print_message(left_out.emplace_back(name + why));
  };
  const Demands demands = method_for(settings).demands(settings);
  if (const auto refusal = first_refusal(engine, demands.needs)) return leave_out(*refusal);
  const std::optional<StartingJob> start = starting_job(plan, settings, engine);
  if (!start) return leave_out("the run ended with no phase " + plan.phase);
  if (invocation.has("--export")) {
    export_job(fs::path(invocation.text("--export")) / plan.name, *start, engine);
  }
  const std::vector<std::string> offered = engine.variants(start->job.plan);
  for (const std::string& variant : variants_of(invocation, offered)) {
    if (variant.empty()) {
      summary.rows.push_back(measure(engine, plan, *start, seconds));
    } else if (std::count(offered.begin(), offered.end(), variant) > 0) {
      EngineOptions options = settings.engine_options();
      options.variant = variant;
      const auto other = make_engine(engine.name(), options);
      StartingJob moved = *start;
      if (auto& stored = moved.job.source.stored) stored = other->upload(engine.download(*stored));
      summary.rows.push_back(measure(*other, plan, moved, seconds));
      summary.rows.back().setup.variant = variant;
    } else {
      left_out.push_back(fmt::format("{}it has no variant '{}'", name, variant));
      continue;
    }
    print_message(describe(summary.rows.back()));
  }
}

Output bench(const Invocation& invocation) {
  if (invocation.has("--list-plans")) {
    return {Json::object({{"plans", plan_names()}}),
            fmt::format("{}\n", fmt::join(plan_names(), "\n"))};
  }
  const Settings settings = invocation.settings();
  const std::vector<PlanCase> plans = plans_of(invocation);
  const auto cases = plans.empty() ? cases_of(invocation, settings) : std::vector<BenchCase>{};
  const double seconds = number_of(invocation, "milliseconds", "250", 3'600'000) / 1e3;
  const fs::path folder = invocation.text("--out");
  if (!folder.empty() && fs::exists(folder / "bench.json") && !invocation.has("--force")) {
    throw InputError((folder / "bench.json").string() + " exists; --force replaces it");
  }
  if (invocation.has("--kernels")) start_kernel_trace();
  std::vector<std::string> left_out;
  const auto engines = engines_of(settings, left_out);
  for (const auto& engine : engines) {
    for (const BenchCase& setup : cases) check_memory(*engine, setup);
  }
  claim_bench_folders(invocation, plans);

  Output output{Json::object({{"format_version", kFormatVersion},
                              {"commit", build_commit()},
                              {"threads", settings.threads}})};
  BenchSummary summary;
  for (const auto& engine : engines) note_processor(*engine, settings, summary, output);
  const bool cpu_ensembles = invocation.has("--task") || invocation.has("--models");
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (i == 0 || cases[i].task != cases[i - 1].task) {
      print_message(fmt::format("Timing {}", kTaskNames[static_cast<int>(cases[i].task)]));
    }
    for (const auto& engine : engines) {
      const std::string name = describe(engine->name(), cases[i]);
      if (cases[i].task == Task::ensemble && !runs_on_gpu(engine->name()) && !cpu_ensembles)
        continue;
      if (const auto refusal = first_refusal(*engine, cases[i].needs())) {
        left_out.push_back(name + ": " + *refusal);
        continue;
      }
      summary.rows.push_back(measure(*engine, cases[i], seconds));
    }
  }
  for (const PlanCase& plan : plans) {
    for (const auto& engine : engines) {
      time_plan(invocation, plan, *engine, seconds, summary, left_out);
    }
  }
  for (const Measurement& row : summary.rows) {
    if (output.failure) break;
    const std::string name = describe(row.engine, row.setup);
    if (row.fault) {
      output.failure = "wrong answers in " + name + ": " + *row.fault;
    } else if (invocation.has("--kernels") && runs_on_gpu(row.engine) && row.setup.batch > 0 &&
               row.kernels.empty()) {
      output.failure = "CUPTI recorded no kernel in " + name;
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
          {{"--task", "Some of generate,train,ensemble,probe,encode,predict [all]"},
           {"--batch", "The autoencoder's batch sizes [10,63,1050,10500]"},
           {"--sites", "Ring lengths [128,1280]"},
           {"--models", "Sizes of the ensembles that a GPU trains together [1,16,64]"},
           {"--per-pattern", "Rings of each pattern, at the shortest length [1000]"},
           {"--plan", "In place of the tasks, a step of these shipped plans, or of `all`"},
           {"--list-plans", "Print the plans' names", Option::Kind::toggle},
           {"--variant", "For a plan: the engine's `own` choice, all the `others`, or names [own]"},
           {"--export", "A folder for each plan's model and samples, for other frameworks"},
           {"--kernels", "Time each GPU kernel of a step, through CUPTI", Option::Kind::toggle},
           {"--milliseconds", "The time for one row's five repeats [250]"},
           {"--out", "A folder for bench.json and the chart"},
           {"--force", "Replace the results in that folder", Option::Kind::toggle}},
          bench};
}

}  // namespace winding
