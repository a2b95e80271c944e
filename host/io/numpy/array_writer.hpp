// Writes .npz files that numpy.load opens, a piece at a time, so that no array is copied whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "host/io/files.hpp"
#include "host/io/numpy/npy.hpp"
#include "winding/output_array.hpp"

namespace winding {

template <typename Number>
std::string numpy_type() {
  return std::string(std::is_floating_point_v<Number> ? "<f" : "<i") +
         std::to_string(sizeof(Number));
}

// `values` must outlive the array.
template <typename Number>
OutputArray array_view(std::string name, Dimensions shape, std::span<const Number> values) {
  const std::span<const std::byte> bytes = std::as_bytes(values);
  return {std::move(name), numpy_type<Number>(), std::move(shape), std::ssize(bytes),
          [bytes](std::int64_t offset) { return bytes.subspan(static_cast<std::size_t>(offset)); }};
}

template <typename Number>
OutputArray owned_array(std::string name, Dimensions shape, std::vector<Number> values) {
  const auto held = std::make_shared<const std::vector<Number>>(std::move(values));
  OutputArray array = array_view<Number>(std::move(name), std::move(shape), *held);
  array.piece = [held, view = array.piece](std::int64_t offset) { return view(offset); };
  return array;
}

// `rows(first, count)` gives the values of those places on the first axis, a few megabytes a call.
template <typename Number>
OutputArray array_by_rows(std::string name, Dimensions shape,
                          std::function<std::vector<Number>(std::int64_t, std::int64_t)> rows) {
  constexpr std::int64_t kPieceBytes = 1 << 22;
  std::int64_t row_bytes = sizeof(Number);
  for (std::size_t axis = 1; axis < shape.size(); ++axis) row_bytes *= shape[axis];
  const std::int64_t count = shape.front();
  auto piece = [=, held = std::vector<Number>()](std::int64_t offset) mutable {
    const std::int64_t first = offset / row_bytes;
    held = rows(first, std::min(count - first, kPieceBytes / row_bytes + 1));
    return std::as_bytes(std::span(held));
  };
  return {std::move(name), numpy_type<Number>(), std::move(shape), count * row_bytes, piece};
}

// These two keep their own copy, and have shape ().
OutputArray integer_array(std::string name, std::int64_t value);
OutputArray text_array(std::string name, const std::string& ascii);

// Atomic and synced. The same arrays give the same bytes.
void write_npz(const fs::path& path, const std::vector<OutputArray>& arrays);

}  // namespace winding
