// The jobs that `winding bench` times, and what it shows of them. Each one's answers are checked
// against the reference.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/bench/shipped.hpp"
#include "host/bench/timing.hpp"
#include "host/engines/registry.hpp"
#include "host/io/json.hpp"
#include "host/nn/models.hpp"
#include "host/report/figure.hpp"

namespace winding {

enum class Task { generate, train, ensemble, probe, encode, predict };
inline constexpr std::array<std::string_view, 6> kTaskNames{"generate", "train",  "ensemble",
                                                            "probe",    "encode", "predict"};

struct BenchCase {
  Task task = Task::train;
  AutoencoderSpec model;
  RingRecipe rings;
  int probe_width = 0;
  int batch = 0;  // 0 for the tasks that take no steps
  int models = 1;
  std::string plan;     // a shipped plan's name, in place of `model` and `rings`
  std::string variant;  // of the engine, or empty for its own choice

  // The autoencoder, then the probe, as far as the task has them.
  [[nodiscard]] std::vector<Need> needs() const;
};

// A unit of work is one step of every model, or one pass over the rings.
struct Measurement {
  BenchCase setup;
  std::string engine;
  Timing timing;
  double samples = 0;  // in a unit
  double flop = 0;     // in a unit, counted dense
  double bytes_to_device = 0;
  double bytes_to_host = 0;
  std::optional<std::string> fault;  // how its answers differ from the reference's
  double launches = 0;               // of kernels in a step, by the trainer's own count
  std::vector<KernelTime> kernels;   // in a step, if they are being traced
};

Measurement measure(Engine& engine, const BenchCase& setup, double seconds);
// A step of a shipped plan, whose job `engine` holds.
Measurement measure(Engine& engine, const ShippedPlan& plan, const StartingJob& start,
                    double seconds);

// Float32 operations a second, in multiply-adds on the cpu engine's vectors, on `threads` at once.
double cpu_peak_flops(int threads);

// The task, the engine and the axes in words.
std::string describe(const std::string& engine, const BenchCase& setup);
// The same, with a step's time and kernels.
std::string describe(const Measurement& row);

struct BenchSummary {
  std::vector<Measurement> rows;
  std::map<std::string, double> peak_flops;  // of each engine's processor

  [[nodiscard]] Json json() const;  // a list, with an object for each row
  [[nodiscard]] std::string table() const;
  // Training's samples a second against the batch size.
  [[nodiscard]] Figure chart() const;
};

}  // namespace winding
