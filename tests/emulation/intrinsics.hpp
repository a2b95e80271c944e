// CUDA's keywords and device functions, over the fibers of threads.hpp.
#pragma once

#include <vector_functions.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "tests/emulation/threads.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's.

#define __launch_bounds__(...)
// Blocks could not each have their own copy of a variable.
#undef __shared__
#define __shared__ use_dynamic_shared_from_launch_cuh

inline void __syncthreads() { winding::emulation::sync_block(); }
inline int __syncthreads_count(int vote) { return winding::emulation::sync_block(vote != 0); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0 ? 1 : 0; }
inline void __syncwarp(unsigned mask = ~0U) { winding::emulation::exchange_in_warp(mask, 0); }
inline void __trap() { winding::emulation::trap("__trap()"); }

// Fibers see each other's writes at once, so the emulation cannot show that a fence is missing.
inline void __threadfence() {}
inline void __threadfence_block() {}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  const int lane = (static_cast<int>(threadIdx.x % 32) & -width) | (source & (width - 1));
  std::memcpy(&value, &winding::emulation::exchange_in_warp(mask, bits).values[lane], sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  return __shfl_sync(mask, value, (lane ^ flip) > (lane | (width - 1)) ? lane : lane ^ flip);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned place = threadIdx.x % width;
  const bool inside = std::cmp_less(place + delta, width);
  return __shfl_sync(mask, value, static_cast<int>(inside ? place + delta : place), width);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned place = threadIdx.x % width;
  return __shfl_sync(mask, value, static_cast<int>(place >= delta ? place - delta : place), width);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  const auto& votes = winding::emulation::exchange_in_warp(mask, vote != 0 ? 1 : 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane) ballot |= (votes.values[lane] == 1 ? 1U : 0U) << lane;
  return ballot;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0 ? 1 : 0; }
inline int __all_sync(unsigned mask, int vote) { return 1 - __any_sync(mask, vote == 0 ? 1 : 0); }

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return *address;
}
template <class T>
void __stcg(T* address, T value) {
  *address = value;
}
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}
template <class T>
T atomicExch(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, value);
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }
inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline int __float_as_int(float value) { return std::bit_cast<int>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fadd_rn(float a, float b) { return a + b; }
#define __expf expf  // glibc declares these two names for itself
#define __logf logf

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
