// Scratch vectors that may run to gigabytes.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace winding {

// Leaves new numbers unset, so that the threads that fill them are the first to touch their pages.
template <typename T>
struct UnsetAllocator : std::allocator<T> {
  template <typename U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
};

template <typename T>
using LargeVector = std::vector<T, UnsetAllocator<T>>;

// Keeps no values. It asks for huge pages, since faults on small ones cost more than the
// arithmetic.
template <typename T, typename Allocator>
void resize_scratch(std::vector<T, Allocator>& scratch, std::size_t size) {
  constexpr std::size_t kHugePage = 1 << 21;
  if (size > scratch.capacity() && size * sizeof(T) > 2 * kHugePage) {
    scratch = std::vector<T, Allocator>();
    scratch.reserve(size);
    auto* bytes = reinterpret_cast<char*>(scratch.data());
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(bytes) % kHugePage;
    madvise(bytes + skipped, size * sizeof(T) - skipped, MADV_HUGEPAGE);
  }
  scratch.resize(size);
}

}  // namespace winding
