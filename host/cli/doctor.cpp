// `winding doctor`: what this machine has, and which engines work on it.
#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/engines/registry.hpp"
#include "host/methods/autoencoder/settings.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

Output doctor(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  const std::int64_t memory = free_host_memory();
  std::string text = fmt::format("winding {} ({})\nCPU: {}; {} usable cores, {} of free memory\n",
                                 build_version(), build_commit(), cpu_name(), usable_cores(),
                                 bytes_text(static_cast<double>(memory)));
  Json gpus = Json::array();
  const std::vector<GpuInfo> visible = list_gpus();
  if (visible.empty()) text += "GPU: none\n";
  for (const GpuInfo& gpu : visible) {
    const std::string capability = fmt::format("{}.{}", gpu.major, gpu.minor);
    gpus.push(Json::object({{"device", gpu.device},
                            {"name", gpu.name},
                            {"compute_capability", capability},
                            {"multiprocessors", gpu.multiprocessors},
                            {"memory_bytes", gpu.memory_bytes}}));
    text += fmt::format("GPU {}: {}; compute capability {}, {} multiprocessors, {}\n", gpu.device,
                        gpu.name, capability, gpu.multiprocessors,
                        bytes_text(static_cast<double>(gpu.memory_bytes)));
  }

  const std::vector<Need> needs{{autoencoder_for(settings), settings.batch}};
  std::vector<std::string> usable;
  Json unusable = Json::object();
  std::optional<std::string> failure;
  text += "Engines, fastest first:\n";
  for (const std::string& name : engine_names()) {
    std::string verdict = "usable";
    try {
      choose_engine(name, settings.engine_options(), needs);
      usable.push_back(name);
    } catch (const std::runtime_error& error) {
      verdict = error.what();
      unusable.set(name, verdict);
      if (name == settings.engine) failure = verdict;
    }
    text += fmt::format("  {:<10} {}\n", name, verdict);
  }
  return {Json::object({{"version", build_version()},
                        {"commit", build_commit()},
                        {"cpu", cpu_name()},
                        {"cores", usable_cores()},
                        {"free_memory_bytes", memory},
                        {"gpus", gpus},
                        {"engines", usable},
                        {"unusable_engines", unusable}}),
          text, failure};
}

}  // namespace

Command doctor_command() {
  return {"doctor", "Show what this machine has, and which engines work on it", {}, doctor};
}

}  // namespace winding
