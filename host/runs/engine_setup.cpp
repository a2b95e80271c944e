#include "host/runs/engine_setup.hpp"

#include <fmt/format.h>

#include "host/system/context.hpp"
#include "host/system/machine.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

std::optional<std::string> gpu_name(const Engine& engine, int device) {
  if (!runs_on_gpu(engine.name())) return std::nullopt;
  return list_gpus().at(device).name;
}

}  // namespace

double Demands::model_bytes() const {
  constexpr double kBytesPerParameter = 96;
  constexpr double kBytesPerActivation = 8;  // its value and its gradient
  double parameters = 0;
  double most_activations = 0;
  for (const auto& [plan, batch] : needs) {
    double activations = plan.input.size();
    for (const Layer& layer : plan.layers) activations += layer.out.size();
    most_activations = std::max(most_activations, activations * std::max(batch, 1));
    parameters += static_cast<double>(plan.parameter_count());
  }
  return kBytesPerParameter * parameters + kBytesPerActivation * most_activations;
}

std::unique_ptr<Engine> engine_for(const Settings& settings, const Demands& demands) {
  const ProfileRange range("start engine");
  // First, since a GPU engine's start-up check already builds the model.
  const double model_bytes = demands.model_bytes();
  // Asking Linux for the free memory takes longer than a small call.
  const bool is_large = demands.data_bytes + model_bytes > 1e7;
  if (is_large) {
    require_memory("a model of this size, at this batch,", model_bytes, free_host_memory(),
                   "lower --batch, --sites or the layers' widths");
  }
  EngineChoice choice = choose_engine(settings.engine, settings.engine_options(), demands.needs);
  if (is_large || runs_on_gpu(choice.engine->name())) {
    require_memory("the data set is too large for the " + choice.engine->name() + " engine: it",
                   demands.data_bytes + model_bytes, choice.engine->free_memory(), demands.advice);
  }
  const std::optional<std::string> gpu = gpu_name(*choice.engine, settings.device);
  say(fmt::format("engine: {}, on {}", choice.engine->name(),
                  gpu ? fmt::format("GPU {} ({})", settings.device, *gpu)
                      : counted(settings.threads, "thread") + " of " + cpu_name()));
  for (const std::string& reason : choice.passed_over) say("  not " + reason);
  return std::move(choice.engine);
}

Json hardware_of(const Engine& engine, const Settings& settings) {
  const std::optional<std::string> gpu = gpu_name(engine, settings.device);
  return Json::object(
      {{"cpu", cpu_name()}, {"threads", settings.threads}, {"gpu", gpu ? Json(*gpu) : Json()}});
}

}  // namespace winding
