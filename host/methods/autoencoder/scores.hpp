// What a run measures once its probes are trained: controls, shortcut tests and the figures' data.
#pragma once

#include "host/methods/method.hpp"
#include "host/sources/user_data.hpp"

namespace winding {

// Adds what score_autoencoder needs, for sets of `rings` rings each, beyond what the probes do.
void add_scoring_demands(const Settings& settings, const Plan& autoencoder, std::int64_t rings,
                         Demands& demands);

// All of the outcome but its test loss, for the run's model.
Outcome score_autoencoder(TrainingRun& run, const RingSets& rings);

// Sets the outcome's analysis, and `equation_3` among its details. `features` are those of the test
// rings, or with none, of the training rings.
void add_analysis(Engine& engine, const Model& model, const RingSets& rings,
                  const Dataset& features, Outcome& outcome);

}  // namespace winding
