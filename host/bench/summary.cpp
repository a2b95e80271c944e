// Turns measurements into JSON, a table and a chart.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/bench/tasks.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

std::string task_name(Task task) { return std::string(kTaskNames[static_cast<int>(task)]); }

double samples_per_second(const Measurement& row) { return row.samples / row.timing.median; }

// An ensemble is compared with the cpu engine's training of one model after another.
double ratio_to_cpu(const std::vector<Measurement>& rows, const Measurement& row) {
  const Task task = row.setup.task == Task::ensemble ? Task::train : row.setup.task;
  for (const Measurement& other : rows) {
    if (other.engine == "cpu" && row.engine != "cpu" && other.setup.task == task &&
        other.setup.plan == row.setup.plan && other.setup.batch == row.setup.batch &&
        other.setup.rings.sites == row.setup.rings.sites) {
      return samples_per_second(row) / samples_per_second(other);
    }
  }
  return NAN;
}

double share_of_peak(const BenchSummary& summary, const Measurement& row) {
  const double peak = summary.peak_flops.at(row.engine);
  return row.flop > 0 && peak > 0 ? row.flop / row.timing.median / peak : NAN;
}

// Three significant digits, with no exponent.
std::string rounded(double value, const char* unit = "") {
  if (std::isnan(value)) return "";
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}{}", value, std::clamp(decimals, 0, 6), unit);
}

std::string time_text(double seconds) {
  if (seconds < 1e-3) return rounded(seconds * 1e6, " us");
  return seconds < 1 ? rounded(seconds * 1e3, " ms") : rounded(seconds, " s");
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string task_label(const BenchCase& setup) {
  if (!setup.plan.empty()) return setup.plan;
  return setup.task == Task::ensemble ? fmt::format("ensemble of {}", setup.models)
                                      : task_name(setup.task);
}

std::string engine_label(const std::string& engine, const BenchCase& setup) {
  return setup.variant.empty() ? engine : engine + " " + setup.variant;
}

Json kernels_json(const Measurement& row) {
  Json list = Json::array();
  for (const KernelTime& kernel : row.kernels) {
    list.push(Json::object({{"name", kernel.name},
                            {"seconds", kernel.seconds},
                            {"launches", kernel.launches},
                            {"blocks", kernel.blocks},
                            {"threads", kernel.threads},
                            {"registers", kernel.registers},
                            {"shared_bytes", kernel.shared_bytes}}));
  }
  return list;
}

std::string kernels_text(const Measurement& row) {
  if (row.kernels.empty()) return "";
  std::string text = fmt::format("\nIn a step of {}:\n", describe(row.engine, row.setup));
  for (const KernelTime& kernel : row.kernels) {
    text += fmt::format("{:>12} in {:>8} of {:.100}\n", time_text(kernel.seconds),
                        rounded(kernel.launches), kernel.name);
  }
  return text;
}

}  // namespace

std::string describe(const std::string& engine, const BenchCase& setup) {
  std::string text =
      fmt::format("{} on {}, {} sites", setup.plan.empty() ? task_name(setup.task) : setup.plan,
                  engine_label(engine, setup), setup.rings.sites);
  if (setup.batch > 0) text += fmt::format(", batch {}", setup.batch);
  if (setup.models > 1) text += fmt::format(", {} models", setup.models);
  return text;
}

std::string describe(const Measurement& row) {
  return fmt::format("{}: {}, {} kernels{}", describe(row.engine, row.setup),
                     time_text(row.timing.median), rounded(row.launches),
                     row.fault ? ", WRONG" : "");
}

Json BenchSummary::json() const {
  Json list = Json::array();
  for (const Measurement& row : rows) {
    const bool steps = row.setup.batch > 0;
    list.push(Json::object({{"task", task_name(row.setup.task)},
                            {"plan", text_or_null(row.setup.plan)},
                            {"engine", row.engine},
                            {"variant", text_or_null(row.setup.variant)},
                            {"sites", row.setup.rings.sites},
                            {"batch", steps ? Json(row.setup.batch) : Json()},
                            {"models", row.setup.models},
                            {"unit", steps ? "step" : "pass"},
                            {"samples", row.samples},
                            {"seconds", row.timing.median},
                            {"fastest_seconds", row.timing.fastest},
                            {"slowest_seconds", row.timing.slowest},
                            {"samples_per_second", samples_per_second(row)},
                            {"share_of_peak", share_of_peak(*this, row)},
                            {"ratio_to_cpu", ratio_to_cpu(rows, row)},
                            {"bytes_to_device", row.bytes_to_device},
                            {"bytes_to_host", row.bytes_to_host},
                            {"launches_per_step", steps ? Json(row.launches) : Json()},
                            {"kernels", kernels_json(row)},
                            {"fault", row.fault ? Json(*row.fault) : Json()}}));
  }
  return list;
}

std::string BenchSummary::table() const {
  std::vector<std::vector<std::string>> lines{{"task", "engine", "sites", "batch", "time", "spread",
                                               "M samples/s", "of peak", "vs cpu", "bytes in",
                                               "bytes out", "kernels", "answers"}};
  std::string kernels;
  for (const Measurement& row : rows) {
    const BenchCase& setup = row.setup;
    lines.push_back(
        {task_label(setup), engine_label(row.engine, setup), std::to_string(setup.rings.sites),
         setup.batch > 0 ? std::to_string(setup.batch) : "", time_text(row.timing.median),
         fmt::format("{:.0f}%", 100 * row.timing.spread()), rounded(samples_per_second(row) / 1e6),
         rounded(100 * share_of_peak(*this, row), "%"), rounded(ratio_to_cpu(rows, row), "x"),
         rounded(row.bytes_to_device), rounded(row.bytes_to_host),
         row.launches > 0 ? rounded(row.launches) : "", row.fault ? "WRONG" : "right"});
    kernels += kernels_text(row);
  }
  return table_text(lines) +
         "Times and bytes (in to the GPU, out of it) are for a step where there is a batch, and "
         "otherwise for a pass.\nThe share of the peak counts every multiply-add, so an engine "
         "that skips zeros can pass 100%.\n" +
         kernels;
}

Figure BenchSummary::chart() const {
  std::map<std::string, Series> lines;
  Axis batch{"batch", true};
  for (const Measurement& row : rows) {
    if (row.setup.task != Task::train || !row.setup.plan.empty()) continue;
    const std::string name = fmt::format("{}, {} sites", row.engine, row.setup.rings.sites);
    Series& line = lines.try_emplace(name, Series{name, Mark::line_and_points}).first->second;
    line.x.push_back(row.setup.batch);
    line.y.push_back(samples_per_second(row) / 1e6);
    line.low.push_back(row.samples / row.timing.slowest / 1e6);
    line.high.push_back(row.samples / row.timing.fastest / 1e6);
    batch.lowest = std::min(batch.lowest.value_or(line.x.back()), line.x.back() / 1.5);
    batch.highest = std::max(batch.highest.value_or(0), line.x.back() * 1.5);
  }
  Figure figure{"training", "Training the autoencoder", batch, {"million samples a second", true}};
  for (const auto& [name, line] : lines) figure.series.push_back(line);
  return figure;
}

}  // namespace winding
