#include "host/engines/registry.hpp"

#include <algorithm>

#include "host/lattice/processor.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

const Candidate& find_candidate(std::span<const Candidate> candidates, const std::string& name) {
  std::string known = "auto";
  for (const Candidate& candidate : candidates) {
    if (candidate.name == name) return candidate;
    known += ", " + candidate.name;
  }
  throw InputError("unknown engine '" + name + "'; the engines are " + known);
}

std::unique_ptr<Engine> start(const Candidate& candidate, const EngineOptions& options) {
  if (!candidate.absence.empty()) {
    throw RunError("the " + candidate.name + " engine cannot run: " + candidate.absence);
  }
  return candidate.make(options);
}

void check(const Candidate& candidate, Engine& engine, std::span<const Need> needs) {
  if (!candidate.on_gpu) return;
  for (const Need& need : needs) {
    if (const auto fault = startup_fault(engine, need)) {
      throw RunError("the " + candidate.name +
                     " engine failed its start-up check against the reference: " + *fault);
    }
  }
}

EngineChoice choose_fastest(std::span<const Candidate> candidates, const EngineOptions& options,
                            std::span<const Need> needs) {
  std::vector<std::string> passed_over;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    std::string reason = candidate.absence;
    try {
      if (reason.empty()) {
        auto engine = start(candidate, options);
        const auto refusal = first_refusal(*engine, needs);
        if (!refusal) {
          check(candidate, *engine, needs);
          return {std::move(engine), std::move(passed_over)};
        }
        reason = *refusal;
      }
    } catch (const RunError& error) {
      const auto rest = candidates.subspan(i + 1);
      const auto spare = [](const Candidate& next) { return next.on_gpu && next.absence.empty(); };
      if (std::none_of(rest.begin(), rest.end(), spare)) throw;
      reason = error.what();
    }
    passed_over.push_back(candidate.name + ": " + reason);
  }
  throw RunError("no engine can run this model");
}

// Fastest first. An engine that this build lacks has no factory.
std::vector<Candidate> all_engines() {
  return {
#ifdef WINDING_HAS_CUDA
      {"fused", true, make_fused_engine},
      {"cudnn", true, make_cudnn_engine},
#else
      {"fused", true, nullptr},
      {"cudnn", true, nullptr},
#endif
      {"cpu", false, make_cpu_engine},
      {"reference", false, make_reference_engine},
  };
}

// Asks the driver only if `wanted` may be a GPU engine, since that takes time on a GPU machine.
std::vector<Candidate> engines_here(const std::string& wanted) {
  std::vector<Candidate> engines = all_engines();
  const bool has_gpu = (wanted == "auto" || runs_on_gpu(wanted)) && !list_gpus().empty();
  for (Candidate& engine : engines) {
    if (!engine.make) {
      engine.absence = "it needs a GPU, and this build has no CUDA support";
    } else if (engine.on_gpu && !has_gpu) {
      engine.absence = "no NVIDIA GPU was found";
    }
  }
  return engines;
}

}  // namespace

#ifndef WINDING_HAS_CUDA
std::vector<GpuInfo> list_gpus() { return {}; }
FieldWorkers gpu_workers(const std::string&, int, int) { return {}; }
#endif

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  for (const Candidate& engine : all_engines()) names.push_back(engine.name);
  return names;
}

bool runs_on_gpu(const std::string& engine) { return find_candidate(all_engines(), engine).on_gpu; }

std::unique_ptr<Engine> make_engine(const std::string& name, const EngineOptions& options) {
  return start(find_candidate(engines_here(name), name), options);
}

std::optional<std::string> first_refusal(const Engine& engine, std::span<const Need> needs) {
  for (const Need& need : needs) {
    if (auto reason = engine.refusal_at(need.plan, need.batch)) return reason;
  }
  return std::nullopt;
}

EngineChoice choose_among(std::span<const Candidate> candidates, const std::string& name,
                          const EngineOptions& options, std::span<const Need> needs) {
  if (name == "auto") return choose_fastest(candidates, options, needs);
  const Candidate& candidate = find_candidate(candidates, name);
  auto engine = start(candidate, options);
  if (const auto refusal = first_refusal(*engine, needs)) {
    throw InputError("the " + name + " engine does not support this model: " + *refusal);
  }
  check(candidate, *engine, needs);
  return {std::move(engine), {}};
}

EngineChoice choose_engine(const std::string& name, const EngineOptions& options,
                           std::span<const Need> needs) {
  return choose_among(engines_here(name), name, options, needs);
}

FieldWorkers field_workers(const std::string& engine, int threads, int device) {
  if (engine == "reference") return reference_workers(threads);
  if (engine == "cpu") return cpu_workers(threads);
  make_engine(engine, {threads, device});  // throws, with the cause, where it cannot run
  return gpu_workers(engine, threads, device);
}

}  // namespace winding
