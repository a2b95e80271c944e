// The arrays that the library's calls take and give. All are in C order.
#pragma once

#include <complex>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "winding/options.hpp"

namespace winding {

// The caller's own numbers, which are read where they lie, by the rules for a .npy file.
struct ArrayView {
  std::variant<std::span<const float>, std::span<const double>,
               std::span<const std::complex<float>>, std::span<const std::complex<double>>>
      values;
  std::vector<std::int64_t> shape;
  std::span<const std::int32_t> charges = {};  // labels to train on, one for each field, or none
  Options reading = {};  // such as {{"unit", "deg"}}; a call's own options beat these
};

using Paths = std::vector<std::filesystem::path>;

// Fields in memory, a file or a folder of them, or several files and folders in their order.
using Input = std::variant<std::filesystem::path, ArrayView, Paths>;

// A result. Copies share the numbers.
template <class Number>
struct Array {
  std::vector<std::int64_t> shape;
  std::shared_ptr<const Number> data;
  bool is_complex = false;  // then each element is two numbers, (Re, Im)

  [[nodiscard]] std::span<const Number> values() const {
    std::size_t size = !data ? 0 : is_complex ? 2 : 1;
    for (const std::int64_t extent : shape) size *= static_cast<std::size_t>(extent);
    return {data.get(), size};
  }
};

}  // namespace winding
