#include "host/io/rearrange.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "host/system/text.hpp"
#include "kernels/math/elementary.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

template <typename Number>
std::vector<Number> room_for(std::int64_t count, const NumberArray& array) {
  require_room(static_cast<double>(count) * sizeof(Number), array.place);
  return std::vector<Number>(static_cast<std::size_t>(count));
}

// `read` is given a span of the type that the array is read in.
template <typename Fill>
std::vector<double> as_doubles(const NumberArray& array, std::int64_t count, Fill read) {
  std::vector<double> numbers = room_for<double>(count, array);
  if (!array.fits_float) {
    read(std::span(numbers));
    return numbers;
  }
  std::vector<float> floats = room_for<float>(count, array);
  read(std::span(floats));
  std::ranges::copy(floats, numbers.begin());
  return numbers;
}

// Reads a block at a time, and walks through it by strides.
template <typename Number>
struct Walk {
  struct Axis {
    std::int64_t extent = 0;
    std::int64_t stride = 0;
    std::int64_t place = 0;
  };

  void operator()(NumberSpan target) {
    for (Number& number : std::get<std::span<Number>>(target)) {
      if (left == 0) {
        source(std::span(*block));
        left = std::ssize(*block);
      }
      number = (*block)[at];
      --left;
      for (Axis& axis : axes) {
        at += axis.stride;
        if (++axis.place < axis.extent) break;
        at -= axis.stride * axis.extent;
        axis.place = 0;
      }
    }
  }

  std::function<void(NumberSpan)> source;
  std::shared_ptr<std::vector<Number>> block;
  std::vector<Axis> axes;  // the fastest first
  std::int64_t at = 0;
  std::int64_t left = 0;
};

template <typename Number>
void reorder_as(NumberArray& array, std::string_view stored, std::string_view wanted,
                std::string_view reversed) {
  Walk<Number> walk{array.read};
  if (array.is_complex) walk.axes.push_back({2, 1});
  Dimensions shape;
  std::int64_t size = array.is_complex ? 2 : 1;
  std::int64_t block = 0;  // the numbers within the slowest axis that moves
  for (auto letter = wanted.rbegin(); letter != wanted.rend(); ++letter) {
    const std::size_t axis = stored.find(*letter);
    const std::int64_t extent = array.shape[axis];
    shape.insert(shape.begin(), extent);
    if (extent == 1) continue;
    std::int64_t stride = array.numbers_from(axis + 1);
    if (reversed.find(*letter) != std::string_view::npos) {
      walk.at += (extent - 1) * stride;
      stride = -stride;
    }
    if (stride != size) block = size * extent;
    size *= extent;
    walk.axes.push_back({extent, stride});
  }
  array.shape = shape;
  if (block == 0) return;
  for (; size > block; walk.axes.pop_back()) size /= walk.axes.back().extent;
  walk.block = std::make_shared<std::vector<Number>>(room_for<Number>(block, array));
  array.read = std::move(walk);
  array.read_at = nullptr;
}

}  // namespace

std::vector<double> take(NumberArray& array, std::int64_t count) {
  return as_doubles(array, count, std::ref(array.read));
}

std::vector<double> peek(NumberArray& array, std::int64_t first, std::int64_t count) {
  if (array.read_at) return as_doubles(array, count, std::bind_front(array.read_at, first));
  std::vector<double> held = take(array, first + count);
  std::vector<double> wanted(held.begin() + first, held.end());
  array.read = [read = std::move(array.read), held = std::move(held),
                done = std::size_t{0}](NumberSpan target) mutable {
    std::visit(
        [&](auto numbers) {
          const std::size_t again = std::min(numbers.size(), held.size() - done);
          std::copy_n(held.data() + done, again, numbers.data());
          done += again;
          if (done == held.size()) {
            held = std::vector<double>();
            done = 0;
          }
          if (again < numbers.size()) read(numbers.subspan(again));
        },
        target);
  };
  return wanted;
}

void reorder(NumberArray& array, std::string_view stored, std::string_view wanted,
             std::string_view reversed) {
  (array.fits_float ? reorder_as<float> : reorder_as<double>)(array, stored, wanted, reversed);
}

NumberArray stacked(std::string place, std::vector<NumberArray> parts) {
  NumberArray all{std::move(place), parts.front().shape};
  for (const NumberArray& part : parts) {
    if (part.shape == all.shape && !part.is_complex) continue;
    throw InputError(all.place + " are not real arrays of one shape; pick one with --array");
  }
  all.shape.push_back(std::ssize(parts));
  all.stated.components_last = true;
  all.read = [parts = std::move(parts), next = std::size_t{0}](NumberSpan target) mutable {
    const std::span<double> numbers = std::get<std::span<double>>(target);
    const std::size_t width = parts.size();
    std::vector<double> some;
    for (std::size_t first = 0; first < std::min(width, numbers.size()); ++first) {
      some.resize((numbers.size() - first + width - 1) / width);
      parts[(next + first) % width].read(std::span(some));
      for (std::size_t i = 0; i < some.size(); ++i) numbers[first + i * width] = some[i];
    }
    next += numbers.size();
  };
  return all;
}

void take_phases(NumberArray& array) {
  array.read = [complex = array](NumberSpan target) mutable {
    const std::span<double> phases = std::get<std::span<double>>(target);
    const std::vector<double> parts = take(complex, 2 * std::ssize(phases));
    for (std::size_t i = 0; i < phases.size(); ++i) {
      const std::complex<double> z(parts[2 * i], parts[2 * i + 1]);
      phases[i] = z != 0.0 && std::isfinite(std::abs(z)) ? std::arg(z) : NAN;
    }
  };
  array.read_at = nullptr;
  array.is_complex = array.fits_float = false;
}

void make_polar_vectors(NumberArray& array, std::optional<double> turn, bool is_sure) {
  const std::vector<double> angles = take(array, array.numbers_from(0));
  const double radians = 2 * kPi / turn.value_or(2 * kPi);
  std::vector<std::vector<double>> vectors(1);
  vectors[0] = room_for<double>(std::ssize(angles) / 2 * 3, array);
  double least_theta = 0;
  double most_theta = 0;
  double most_phi = 0;
  for (std::size_t i = 0; i < angles.size() / 2; ++i) {
    const double theta = angles[2 * i] * radians;
    const double phi = angles[2 * i + 1] * radians;
    vectors[0][3 * i] = std::sin(theta) * std::cos(phi);
    vectors[0][3 * i + 1] = std::sin(theta) * std::sin(phi);
    vectors[0][3 * i + 2] = std::cos(theta);
    if (!std::isfinite(theta + phi)) continue;
    least_theta = std::min(least_theta, theta);
    most_theta = std::max(most_theta, theta);
    most_phi = std::max(most_phi, std::abs(phi));
  }
  constexpr double kRounding = 0.01;
  if (!turn && (most_theta > 2 * kPi + kRounding || most_phi > 50)) {
    throw InputError(fmt::format(
        "{} has polar angles as large as {:.6g}, and states no unit; say --unit deg, or --unit rad",
        array.place, std::max(most_theta, most_phi)));
  }
  if (!turn && most_theta > 0 && most_theta < 1 + kRounding && most_phi < 2 + kRounding) {
    throw InputError(array.place +
                     " has θ within 1 and φ within 2, and states no unit; say --unit pi, --unit "
                     "turn or --unit rad");
  }
  if (!is_sure && (least_theta < -kRounding || most_theta > kPi + kRounding)) {
    throw InputError(array.place +
                     " has a θ outside 0 to π, so it may be the azimuth; name the angle from the z "
                     "axis first, as in --columns theta,phi, or for arrays --array theta,phi");
  }
  array.shape.back() = 3;
  array = array_in_memory(array.place, array.shape, std::move(vectors));
  array.stated = {.form = Form::vector, .components_last = true};
}

}  // namespace winding
