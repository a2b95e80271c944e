// Noisy fields as the samples that a masked autoencoder trains on.
#pragma once

#include "host/core/engine.hpp"
#include "host/denoise/vectors.hpp"

namespace winding {

// The fields, whole or in patches, in the way's standard form, each in one of its views. Their
// gains mark the sites that may be hidden; a patch with none is left out. No charge comes with
// them.
Samples masked_samples(const FieldWorkers& workers, const Lattice& lattice, Way way,
                       std::span<const float> fields);

// How many times an epoch goes through `sites` sites of training data. A small set is repeated, as
// far as a network cannot learn its noise by heart.
int epoch_repeats(std::int64_t sites);

// Each sample is there `times` times.
Samples repeated(Samples samples, std::int64_t times);

}  // namespace winding
