#include "host/denoise/frames.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

namespace winding {
namespace {

using Vector = std::vector<double>;
using Complex = std::complex<double>;
using Ket = std::vector<Complex>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Σ v over the sites or, with an axis, Σ v (v·axis)².
Vector moment_of(std::span<const float> field, int channels, const Vector* axis = nullptr) {
  const std::size_t sites = field.size() / channels;
  Vector sum(channels);
  for (std::size_t site = 0; site < sites; ++site) {
    double along = axis != nullptr ? 0 : 1;
    for (int c = 0; c < channels && axis != nullptr; ++c) {
      along += (*axis)[c] * field[c * sites + site];
    }
    for (int c = 0; c < channels; ++c) sum[c] += along * along * field[c * sites + site];
  }
  return sum;
}

Complex braket(const Ket& a, const Ket& b) {
  Complex sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

// The unit vector along what is left of `wanted` after the earlier axes. Where a symmetric field
// leaves nothing, any will do.
Ket next_axis(const std::vector<Ket>& earlier, Ket wanted) {
  const double least = 1e-9 * std::sqrt(braket(wanted, wanted).real());
  for (std::size_t spare = 0;; ++spare) {
    for (int repeat = 0; repeat < 2; ++repeat) {
      for (const Ket& axis : earlier) {
        const Complex along = braket(axis, wanted);
        for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i] -= along * axis[i];
      }
    }
    const double length = std::sqrt(braket(wanted, wanted).real());
    if (length > (spare == 0 ? least : 0.1) || spare == wanted.size()) {
      for (Complex& element : wanted) element /= length;
      return wanted;
    }
    std::fill(wanted.begin(), wanted.end(), 0);
    wanted[spare] = 1;
  }
}

Vector next_real_axis(const std::vector<Vector>& earlier, const Vector& wanted) {
  std::vector<Ket> kets;
  kets.reserve(earlier.size());
  for (const Vector& axis : earlier) kets.emplace_back(axis.begin(), axis.end());
  Vector axis;
  for (const Complex z : next_axis(kets, {wanted.begin(), wanted.end()})) axis.push_back(z.real());
  return axis;
}

// A Hermitian matrix from its n² real numbers.
struct Hermitian {
  int n;
  Vector numbers;

  [[nodiscard]] Complex at(int i, int j) const {
    if (i == j) return numbers[i * n + i];
    if (i > j) return std::conj(at(j, i));
    return Complex(numbers[i * n + j], numbers[j * n + i]) / std::numbers::sqrt2;
  }
  [[nodiscard]] Ket times(const Ket& ket) const {
    Ket out(n);
    for (int k = 0; k < n * n; ++k) out[k / n] += at(k / n, k % n) * ket[k % n];
    return out;
  }
};

// The leading eigenvector of `matrix` among those at right angles to `earlier`, by squaring.
Ket leading_axis(const Hermitian& matrix, const std::vector<Ket>& earlier) {
  constexpr int kSquarings = 30;
  const int n = matrix.n;
  const double shift = 2 * std::sqrt(dot(matrix.numbers, matrix.numbers)) + 1;
  std::vector<Ket> columns(n, Ket(n));
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) columns[j][i] = matrix.at(i, j) + (i == j ? shift : 0);
    for (const Ket& axis : earlier) {
      const Complex along = braket(axis, columns[j]);
      for (int i = 0; i < n; ++i) columns[j][i] -= along * axis[i];
    }
  }
  int longest = 0;
  for (int round = 0; round < kSquarings; ++round) {
    double trace = 0;
    for (int j = 0; j < n; ++j) trace += columns[j][j].real();
    std::vector<Ket> square(n, Ket(n));
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) square[j][i] = braket(columns[i], columns[j]) / (trace * trace);
      if (square[j][j].real() > square[longest][longest].real()) longest = j;
    }
    columns = square;
  }
  return next_axis(earlier, columns[longest]);
}

// The eigenvectors of the mean projector. The skew gives each its phase against the first.
Vector projector_axes(const Hermitian& mean, const Hermitian& skew) {
  const int n = mean.n;
  std::vector<Ket> kets;
  for (int k = 0; k < n; ++k) {
    Ket ket = leading_axis(mean, kets);
    const double phase = k > 0 ? std::arg(braket(ket, skew.times(kets.front()))) : 0;
    for (Complex& element : ket) element *= std::polar(1.0, phase);
    kets.push_back(ket);
  }
  const int size = n * n;
  Vector axes(static_cast<std::size_t>(size) * size);
  for (int from = 0; from < size; ++from) {
    Hermitian unit{n, Vector(size)};
    unit.numbers[from] = 1;
    for (int j = 0; j < n; ++j) {
      const Ket image = unit.times(kets[j]);
      axes[(j * n + j) * size + from] = braket(kets[j], image).real();
      for (int i = 0; i < j; ++i) {
        const Complex entry = std::numbers::sqrt2 * braket(kets[i], image);
        axes[(i * n + j) * size + from] = entry.real();
        axes[(j * n + i) * size + from] = entry.imag();
      }
    }
  }
  return axes;
}

}  // namespace

Frame::Frame(std::span<const float> field, int channels) : channels_(channels) {
  const Vector mean = moment_of(field, channels);
  const Vector z = next_real_axis({}, mean);
  if (channels == 2) {
    axes_ = {z[0], z[1], -z[1], z[0]};
    return;
  }
  const Vector skew = moment_of(field, channels, &z);
  if (channels == 3) {
    const Vector x = next_real_axis({z}, skew);
    axes_ = {x[0], x[1], x[2], 0, 0, 0, z[0], z[1], z[2]};
    for (int i = 0; i < 3; ++i) {
      axes_[3 + i] = z[(i + 1) % 3] * x[(i + 2) % 3] - z[(i + 2) % 3] * x[(i + 1) % 3];
    }
    return;
  }
  const auto n = static_cast<int>(std::lround(std::sqrt(channels)));
  axes_ = projector_axes({n, mean}, {n, skew});
}

void Frame::turn(std::span<float> field, int per_out, int per_in) const {
  constexpr std::size_t kBlock = 256;  // sites
  const std::size_t sites = field.size() / channels_;
  std::vector<float> turned(channels_ * kBlock);
  for (std::size_t first = 0; first < sites; first += kBlock) {
    const std::size_t count = std::min(kBlock, sites - first);
    std::fill(turned.begin(), turned.end(), 0.0F);
    for (int out = 0; out < channels_; ++out) {
      for (int in = 0; in < channels_; ++in) {
        const auto factor = static_cast<float>(axes_[out * per_out + in * per_in]);
        const float* from = &field[in * sites + first];
        float* to = &turned[out * kBlock];
        for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
      }
    }
    for (int c = 0; c < channels_; ++c) {
      std::copy_n(&turned[c * kBlock], count, &field[c * sites + first]);
    }
  }
}

void flip_view(std::span<float> field, int channels, int view) {
  const auto n = static_cast<int>(std::lround(std::sqrt(channels)));
  const std::size_t sites = field.size() / channels;
  for (int c = 0; c < channels; ++c) {
    const bool is_mirrored = channels <= 3 ? c == 1 : c / n > c % n;
    const bool is_across = channels <= 3 ? c < 2 : (c / n == 0) != (c % n == 0);
    if ((is_mirrored && view % 2 == 1) == (is_across && view / 2 == 1)) continue;
    for (float& value : field.subspan(c * sites, sites)) value = -value;
  }
}

}  // namespace winding
