// Where a plan's parameters lie on the device: each array aligned, as cuDNN's and cuBLAS's vector
// loads want, with zeros in the gaps.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/core/plan.hpp"

namespace winding {

class ParameterLayout {
 public:
  explicit ParameterLayout(const Plan& plan);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t weights(std::size_t layer) const { return arrays_[2 * layer].placed; }
  [[nodiscard]] std::size_t biases(std::size_t layer) const {
    return arrays_[2 * layer + 1].placed;
  }

  // From the plan's order, and back to it.
  [[nodiscard]] std::vector<float> spread_out(std::span<const float> parameters) const;
  [[nodiscard]] std::vector<float> closed_up(std::span<const float> placed) const;

 private:
  struct Array {
    std::size_t planned;
    std::size_t placed;
    std::size_t size;
  };

  std::vector<Array> arrays_;
  std::size_t size_ = 0;
};

}  // namespace winding
