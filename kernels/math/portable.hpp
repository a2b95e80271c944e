// Marks the functions that CPU loops and CUDA kernels both call.
#pragma once

#ifdef __CUDACC__
#define WINDING_HD __host__ __device__ __forceinline__
#else
// Always inlined, so that each takes the instruction set of the loop that calls it.
#define WINDING_HD inline __attribute__((always_inline))
#endif

// Before a loop whose turns touch no shared element, so that it vectorises with no checks.
#if defined(__CUDACC__) || defined(__clang__)
#define WINDING_INDEPENDENT
#else
#define WINDING_INDEPENDENT _Pragma("GCC ivdep")
#endif

// Before a loop of which device code takes `turns` turns at a time.
#ifdef __CUDA_ARCH__
#define WINDING_PRAGMA(words) _Pragma(#words)
#define WINDING_UNROLL_BY(turns) WINDING_PRAGMA(unroll(turns))
#else
#define WINDING_UNROLL_BY(turns)
#endif

namespace winding {

template <class T>
WINDING_HD constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
WINDING_HD constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
WINDING_HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WINDING_HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// `bits` is not zero.
WINDING_HD unsigned trailing_zeros(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

}  // namespace winding
