// One array of a .npz file, which is made a piece at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace winding {

struct OutputArray {
  std::string name;
  std::string type;  // NumPy's, such as "<f4"
  std::vector<std::int64_t> shape;
  std::int64_t bytes = 0;
  // At least one byte from `offset` on, which stay valid until the next call.
  std::function<std::span<const std::byte>(std::int64_t offset)> piece;
};

}  // namespace winding
