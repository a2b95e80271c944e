// A user's rings on their way through a network, for the methods that take rings alone.
#pragma once

#include "host/methods/method.hpp"
#include "host/sources/load_fields.hpp"

namespace winding {

// `sites` is the length that the network needs, or 0 for any. Says which rings it left out.
LoadedFields load_rings(const Input& input, const Settings& settings, int sites,
                        const Pieces& pieces = {});

// Only those that were left out are in doubt.
Trust trust_by_faults(const LoadedFields& rings);

struct Prediction {
  std::int32_t charge = 0;
  float confidence = 0;
  float z = NAN;  // before rounding, where the model has such a number
};

// `read` is given a few rings of one length at a time. Its answers then get their verdicts.
Predictions predict_rings(const Input& input, const Settings& settings, int sites,
                          const Engine& engine,
                          const std::function<std::vector<Prediction>(const Samples&)>& read);

}  // namespace winding
