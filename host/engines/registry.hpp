// Names every engine, and picks one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/nn/engine.hpp"

namespace winding {

struct GpuInfo {
  int device = 0;
  std::string name;
  int major = 0;  // compute capability
  int minor = 0;
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  double peak_flops = 0;  // float32, without tensor cores
};

// Empty with no GPU, no driver, or a build without CUDA.
std::vector<GpuInfo> list_gpus();

// Fastest first: fused, cudnn, cpu, reference.
std::vector<std::string> engine_names();
bool runs_on_gpu(const std::string& engine);

// The GPU engines are there only in a build with CUDA. They throw RunError if there is no such GPU,
// `fused` if it is older than compute capability 7.5, and `cudnn` if it lacks cuDNN or cuBLAS.
std::unique_ptr<Engine> make_fused_engine(const EngineOptions& options);
std::unique_ptr<Engine> make_cudnn_engine(const EngineOptions& options);
// Throws InputError unless WINDING_SIMD, which caps the instruction set, is unset or names one.
std::unique_ptr<Engine> make_cpu_engine(const EngineOptions& options);
std::unique_ptr<Engine> make_reference_engine(const EngineOptions& options);

// Throws InputError for an unknown name, and RunError, with the cause, if it cannot run here.
std::unique_ptr<Engine> make_engine(const std::string& name, const EngineOptions& options);

// A plan that the engine must handle, and the batch that it will train at (0: it is only applied).
struct Need {
  Plan plan;
  int batch = 0;
};

// Why the engine cannot meet these needs, or nothing if it can.
std::optional<std::string> first_refusal(const Engine& engine, std::span<const Need> needs);

// How the engine's outputs, or one step's loss, gradient and update, differ from the reference's.
// Nothing if they agree.
std::optional<std::string> startup_fault(Engine& engine, const Need& need);

struct EngineChoice {
  std::unique_ptr<Engine> engine;
  std::vector<std::string> passed_over;  // for each faster engine, why `auto` did not take it
};

// `name` may be "auto". A GPU engine must first match the reference on one step of each need.
EngineChoice choose_engine(const std::string& name, const EngineOptions& options,
                           std::span<const Need> needs);

struct Candidate {
  std::string name;
  bool on_gpu = false;  // if so, it must pass the start-up check
  std::function<std::unique_ptr<Engine>(const EngineOptions&)> make;
  std::string absence;  // why this machine or build does not have it, or empty
};

// The same among candidates, which stand fastest first. A GPU engine that fails gives way only to
// another GPU engine: a broken GPU stops the run, and does not quietly turn it into a CPU run.
EngineChoice choose_among(std::span<const Candidate> candidates, const std::string& name,
                          const EngineOptions& options, std::span<const Need> needs);

}  // namespace winding
