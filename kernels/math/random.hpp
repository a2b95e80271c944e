// Addressed random numbers: Philox4x32-10 of (seed, purpose, item, element).
//
// Nothing is drawn in sequence, so results do not depend on the engine, the thread count or an
// interruption. Philox comes from cuRAND or, on the host, from Random123; the bits agree.
#pragma once

#include <cstdint>

#include "kernels/math/elementary.hpp"
#include "kernels/math/portable.hpp"

#if defined(__CUDACC__) || defined(WINDING_CURAND_PHILOX)
#define QUALIFIERS static WINDING_HD
#include <vector_types.h>
// cuRAND's header needs those types.
#include <curand_philox4x32_x.h>
#else
#define R123_USE_SSE 0  // its SSE types are unused, and cost a second in every file
#include <Random123/philox.h>
#endif

namespace winding {

// Stored runs depend on these numbers: append, and never renumber.
enum class Purpose : std::uint32_t {
  train_boundaries = 0,
  train_noise = 1,
  test_boundaries = 2,
  test_noise = 3,
  weights = 4,
  shuffle = 5,
  dropout = 6,
  deformation = 7,
  deformation_noise = 8,
  derived_seed = 9,
  train_planes = 20,
  test_planes = 21,
  masking = 30,
};

struct RandomBits {
  std::uint32_t x, y, z, w;
};

WINDING_HD RandomBits philox(RandomBits counter, std::uint64_t key) {
  const auto low = static_cast<std::uint32_t>(key);
  const auto high = static_cast<std::uint32_t>(key >> 32);
#if defined(__CUDACC__) || defined(WINDING_CURAND_PHILOX)
  const uint4 bits =
      curand_Philox4x32_10({counter.x, counter.y, counter.z, counter.w}, {low, high});
  return {bits.x, bits.y, bits.z, bits.w};
#else
  const auto bits = philox4x32_R(10, {{counter.x, counter.y, counter.z, counter.w}}, {{low, high}});
  return {bits.v[0], bits.v[1], bits.v[2], bits.v[3]};
#endif
}

// `item` is a sample, a step or an epoch. `part` (below 2^24) is a second index within it.
WINDING_HD RandomBits random_bits(std::uint64_t seed, Purpose purpose, std::uint64_t item,
                                  std::uint32_t element, std::uint32_t part = 0) {
  return philox({element, static_cast<std::uint32_t>(item), static_cast<std::uint32_t>(item >> 32),
                 static_cast<std::uint32_t>(purpose) | (part << 8)},
                seed);
}

// An independent seed for each of a run's models.
WINDING_HD std::uint64_t derived_seed(std::uint64_t seed, std::uint64_t model) {
  const RandomBits bits = random_bits(seed, Purpose::derived_seed, model, 0);
  return (std::uint64_t{bits.x} << 32) | bits.y;
}

// Uniform in the open interval (0, 1).
WINDING_HD float uniform(std::uint32_t bits) {
  return fmaf(static_cast<float>(static_cast<std::int32_t>(bits >> 9)), 0x1p-23F, 0x1p-24F);
}

// Uniform in the open interval (−1, 1).
WINDING_HD float symmetric_uniform(std::uint32_t bits) { return fmaf(uniform(bits), 2.0F, -1.0F); }

// Uniform over 0 … bound − 1.
WINDING_HD std::uint32_t uniform_below(std::uint32_t bits, std::uint32_t bound) {
  return static_cast<std::uint32_t>((std::uint64_t{bits} * bound) >> 32);
}

// Two independent standard normals, by Box and Muller.
WINDING_HD Phasor normal_pair(std::uint32_t first, std::uint32_t second) {
  const float radius = sqrtf(-2.0F * natural_log(uniform(first)));
  const Phasor direction = phasor_of(uniform(second));
  return {radius * direction.re, radius * direction.im};
}

// One, from the words x and y.
WINDING_HD float normal(RandomBits bits) { return normal_pair(bits.x, bits.y).re; }

}  // namespace winding
