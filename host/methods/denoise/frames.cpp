// A field's own frame: axes that turn with the field, so that a network in them ignores rotations.
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <complex>
#include <numbers>

#include "host/methods/denoise/vectors.hpp"

namespace winding {
namespace {

using Eigen::MatrixXcd;
using Eigen::Vector3d;
using Complex = std::complex<double>;
using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kRoot2 = std::numbers::sqrt2;

// The first axis is the mean.
Rows ring_axes(Complex sum) {
  const Complex mean = sum != 0.0 ? sum / std::abs(sum) : 1;
  return Rows{{mean.real(), mean.imag()}, {-mean.imag(), mean.real()}};
}

// The last axis is the mean, and the first is what is left of the skew.
Rows o3_axes(const Vector3d& sum, const Vector3d& skew) {
  const Vector3d mean = sum.norm() > 0 ? sum.normalized() : Vector3d::UnitX();
  const Vector3d rest = skew - mean.dot(skew) * mean;
  const Vector3d first =
      rest.norm() > 1e-9 * skew.norm() ? rest.normalized() : mean.unitOrthogonal();
  Rows axes(3, 3);
  axes << first.transpose(), mean.cross(first).transpose(), mean.transpose();
  return axes;
}

// From the channels of a projector, as kernels/fields/ lays them out.
MatrixXcd hermitian(const double* channels, int n) {
  return MatrixXcd::NullaryExpr(n, n, [=](Eigen::Index i, Eigen::Index j) {
    const Complex upper(channels[std::min(i, j) * n + std::max(i, j)],
                        channels[std::max(i, j) * n + std::min(i, j)]);
    return i == j ? upper.real() : (i < j ? upper : std::conj(upper)) / kRoot2;
  });
}

// The basis is the mean projector's eigenvectors, from the leading one down, with the phases that
// make the skew's first column real and positive. An axis is one channel of a matrix in that basis.
Rows cpn_axes(const double* sum, const double* skew, int n) {
  MatrixXcd basis = Eigen::SelfAdjointEigenSolver<MatrixXcd>(hermitian(sum, n))
                        .eigenvectors()
                        .rowwise()
                        .reverse();
  const Eigen::VectorXcd column = hermitian(skew, n) * basis.col(0);
  for (int k = 1; k < n; ++k) basis.col(k) *= std::polar(1.0, std::arg(basis.col(k).dot(column)));

  Rows axes(n * n, n * n);
  for (int from = 0; from < n * n; ++from) {
    // The matrix of channel `from` has this entry at (a, b), and its conjugate at (b, a).
    const int a = from / n;
    const int b = from % n;
    const Complex unit = a == b ? 0.5 : (a < b ? Complex(1, 0) : Complex(0, -1)) / kRoot2;
    for (int i = 0; i < n; ++i) {
      for (int j = i; j < n; ++j) {
        const Complex entry = unit * std::conj(basis(a, i)) * basis(b, j) +
                              std::conj(unit * basis(b, i)) * basis(a, j);
        axes(j * n + i, from) = kRoot2 * entry.imag();
        axes(i * n + j, from) = (i == j ? 1 : kRoot2) * entry.real();
      }
    }
  }
  return axes;
}

}  // namespace

std::vector<float> frame_axes(std::span<const double> sum, std::span<const double> skew) {
  const Rows axes = sum.size() == 2   ? ring_axes({sum[0], sum[1]})
                    : sum.size() == 3 ? o3_axes(Vector3d(sum.data()), Vector3d(skew.data()))
                                      : cpn_axes(sum.data(), skew.data(),
                                                 static_cast<int>(std::sqrt(sum.size())));
  return {axes.data(), axes.data() + axes.size()};
}

}  // namespace winding
