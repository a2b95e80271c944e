// The time that the GPU spends in each kernel, the libraries' too, from CUPTI's activity records.
#include "host/bench/timing.hpp"
#include "winding/errors.hpp"

#ifdef WINDING_CUPTI_FOLDER
#include <cupti_activity.h>
#include <cxxabi.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

namespace winding {
namespace {

struct Trace {
  void* library = nullptr;
  std::mutex mutex;  // CUPTI delivers records on a thread of its own
  std::map<std::tuple<std::string, std::int64_t, int>, KernelTime> kernels;
};

// Never destroyed, since CUPTI may deliver records as the process ends.
Trace& trace() {
  static auto* const only = new Trace;
  return *only;
}

void* find_function(const char* name) {
  void* function = dlsym(trace().library, name);
  if (function == nullptr) throw RunError(std::string("CUPTI has no ") + name);
  return function;
}

#define WINDING_CUPTI(function) reinterpret_cast<decltype(&::function)>(find_function(#function))

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* text = "an unknown error";
  WINDING_CUPTI(cuptiGetResultString)(result, &text);
  throw RunError(std::string("CUPTI cannot trace the kernels: ") + text);
}

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = 1 << 22;
  *buffer = new std::uint8_t[*size];  // aligned to more than the 8 bytes that CUPTI asks for
  *most_records = 0;                  // as many as fit
}

void read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t filled) {
  const std::lock_guard lock(trace().mutex);
  const auto next = WINDING_CUPTI(cuptiActivityGetNextRecord);
  for (CUpti_Activity* record = nullptr; next(buffer, filled, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    // CUDA 12's record. That of 13 adds fields at the end.
    const auto& run = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    KernelTime kernel{run.name != nullptr ? run.name : "unnamed",
                      std::int64_t{run.gridX} * run.gridY * run.gridZ,
                      run.blockX * run.blockY * run.blockZ, run.registersPerThread,
                      run.staticSharedMemory + run.dynamicSharedMemory};
    KernelTime& total =
        trace()
            .kernels.try_emplace({kernel.name, kernel.blocks, kernel.threads}, kernel)
            .first->second;
    total.launches += 1;
    total.seconds += static_cast<double>(run.end - run.start) / 1e9;
  }
  delete[] buffer;
}

}  // namespace

void start_kernel_trace() {
  const std::string name = "libcupti.so." + std::to_string(CUDA_VERSION / 1000);
  void*& library = trace().library;
  library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) library = dlopen((WINDING_CUPTI_FOLDER "/" + name).c_str(), RTLD_NOW);
  if (library == nullptr) {
    throw RunError("cannot load " + name + " (" + dlerror() +
                   "). Install it, or add its folder to LD_LIBRARY_PATH.");
  }
  check(WINDING_CUPTI(cuptiActivityRegisterCallbacks)(lend_buffer, read_buffer));
  check(WINDING_CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

std::vector<KernelTime> take_kernel_times(double units) {
  if (trace().library == nullptr) return {};
  check(WINDING_CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::lock_guard lock(trace().mutex);
  std::vector<KernelTime> times;
  for (const auto& [key, total] : trace().kernels) {
    KernelTime& kernel = times.emplace_back(total);
    kernel.name = demangled(kernel.name);
    kernel.launches /= units;
    kernel.seconds /= units;
  }
  trace().kernels.clear();
  std::ranges::sort(times, std::greater{}, &KernelTime::seconds);
  return times;
}

}  // namespace winding
#else
namespace winding {

void start_kernel_trace() { throw RunError("this build did not find the CUDA Toolkit's CUPTI"); }
std::vector<KernelTime> take_kernel_times(double /*units*/) { return {}; }

}  // namespace winding
#endif
