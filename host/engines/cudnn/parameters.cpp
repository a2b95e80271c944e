#include "host/engines/cudnn/parameters.hpp"

#include <algorithm>

#include "host/core/errors.hpp"
#include "kernels/math/portable.hpp"

namespace winding {

ParameterLayout::ParameterLayout(const Plan& plan) {
  constexpr std::size_t kAlignment = 32;  // floats
  const auto place = [&](std::size_t planned, std::size_t size) {
    arrays_.push_back({planned, size_, size});
    size_ += round_up(size, kAlignment);
  };
  for (const Layer& layer : plan.layers) {
    place(layer.offset, layer.weight_count());
    place(layer.bias_offset(), layer.bias_count());
  }
}

std::vector<float> ParameterLayout::spread_out(std::span<const float> parameters) const {
  std::vector<float> placed(size_);
  for (const Array& array : arrays_) {
    if (array.planned + array.size > parameters.size()) {
      throw InputError("there are fewer weights than the model has parameters");
    }
    std::copy_n(parameters.data() + array.planned, array.size, placed.data() + array.placed);
  }
  return placed;
}

std::vector<float> ParameterLayout::closed_up(std::span<const float> placed) const {
  std::vector<float> parameters;
  for (const Array& array : arrays_) {
    const auto values = placed.subspan(array.placed, array.size);
    parameters.insert(parameters.end(), values.begin(), values.end());
  }
  return parameters;
}

}  // namespace winding
