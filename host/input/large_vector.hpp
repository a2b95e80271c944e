// Scratch vectors that may run to gigabytes.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace winding {

// Keeps no values. It asks for huge pages, since faults on small ones cost more than the
// arithmetic.
template <typename T>
void resize_scratch(std::vector<T>& scratch, std::size_t size) {
  constexpr std::size_t kHugePage = 1 << 21;
  if (size > scratch.capacity() && size * sizeof(T) > 2 * kHugePage) {
    scratch = std::vector<T>();
    scratch.reserve(size);
    auto* bytes = reinterpret_cast<char*>(scratch.data());
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes) % kHugePage;
    madvise(bytes + skipped, size * sizeof(T) - skipped, MADV_HUGEPAGE);
  }
  scratch.resize(size);
}

}  // namespace winding
