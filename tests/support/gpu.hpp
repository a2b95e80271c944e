// Skips a test that needs a GPU where there is none.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

namespace winding::test {

inline bool gpu_is_required() {
  const char* value = std::getenv("WINDING_REQUIRE_GPU");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace winding::test

// Returns from the test or its SetUp. WINDING_REQUIRE_GPU=1 makes the skip a failure.
#define WINDING_SKIP_WITHOUT_GPU(has_gpu)                                            \
  do {                                                                               \
    if (has_gpu) break;                                                              \
    if (winding::test::gpu_is_required()) FAIL() << "WINDING_REQUIRE_GPU=1: no GPU"; \
    GTEST_SKIP() << "no GPU";                                                        \
  } while (false)
