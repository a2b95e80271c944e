// The geometry of a few sites of a field in the host's memory, for the verdicts that look closer.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "kernels/fields/kinds.hpp"

namespace winding {

// A field's sites as points of a circle, a sphere or CP^{N−1}. kChannels is 0 for complex vectors.
template <int kChannels>
class Sites {
 public:
  using Complex = std::complex<float>;
  static constexpr bool kIsCircle = kChannels == 2;

  Sites(const Lattice& lattice, const float* field)
      : field_{field, lattice.sites()}, channels_(lattice.channels) {}

  [[nodiscard]] In operator[](int site) const { return {field_.first + site, field_.stride}; }
  [[nodiscard]] bool is_full(int site) const {
    return overlap((*this)[site], (*this)[site]).real() > 0.5F;
  }

  // Of the angle between two points, as `largest_step` measures it.
  [[nodiscard]] float cosine(In a, In b) const {
    return kChannels > 0 ? overlap(a, b).real() : 2 * std::norm(overlap(a, b)) - 1;
  }

  // A triangle's charge, as in kernels/fields/triangles.hpp, to 2%. A circle has none.
  [[nodiscard]] float triangle(In a, In b, In c) const {
    Complex loop = 1;
    if constexpr (kChannels == 0) loop = overlap(a, b) * overlap(b, c) * overlap(c, a);
    if constexpr (kChannels == 3) {
      const auto minor = [&](int i, int j) { return b(i, 0) * c(j, 0) - b(j, 0) * c(i, 0); };
      loop = {1 + cosine(a, b) + cosine(b, c) + cosine(c, a),
              a(0, 0) * minor(1, 2) + a(1, 0) * minor(2, 0) + a(2, 0) * minor(0, 1)};
    }
    const bool is_small = loop.real() > 4 * std::abs(loop.imag());
    return (is_small ? loop.imag() / loop.real() : std::arg(loop)) * static_cast<float>(0.5 / kPi);
  }

  // The mean direction: for complex vectors, their projectors' leading eigenvector, by iteration.
  [[nodiscard]] std::vector<float> mean_of(const std::vector<int>& loop) const {
    std::vector<float> mean(channels());
    for (int c = 0; c < channels(); ++c) mean[c] = field_(c, loop.front());
    for (int round = 0; round < (kChannels > 0 ? 1 : 4); ++round) {
      std::vector<float> sum(channels());
      for (const int site : loop) {
        const Complex weight = kChannels > 0 ? 1 : overlap((*this)[site], {mean.data(), 1});
        for (int c = 0; c < channels(); ++c) sum[c] += weight.real() * field_(c, site);
        for (int c = 0; kChannels == 0 && c < channels(); ++c) {
          sum[c] += (c % 2 == 0 ? -weight.imag() : weight.imag()) * field_(c ^ 1, site);
        }
      }
      const float length = std::sqrt(overlap({sum.data(), 1}, {sum.data(), 1}).real());
      for (int c = 0; length > 0 && c < channels(); ++c) mean[c] = sum[c] / length;
    }
    return mean;
  }

 private:
  [[nodiscard]] int channels() const { return kChannels > 0 ? kChannels : channels_; }

  // ā·b
  [[nodiscard]] Complex overlap(In a, In b) const {
    float re = 0;
    float im = 0;
    for (int c = 0; c < channels(); ++c) re += a(c, 0) * b(c, 0);
    for (int c = 0; kChannels == 0 && c < channels(); c += 2) {
      im += a(c, 0) * b(c + 1, 0) - a(c + 1, 0) * b(c, 0);
    }
    return {re, im};
  }

  In field_;
  int channels_;
};

// Calls `visit` with the field's Sites, unless it has links in their place.
template <class Visit>
void visit_sites(const Lattice& lattice, const float* field, Visit visit) {
  visit_kind(lattice.kind, [&](auto kind) {
    constexpr KindFacts kFacts = decltype(kind)::facts();
    if constexpr (kFacts.site != Site::link_angles) {
      visit(Sites < kFacts.site == Site::unit_vector ? kFacts.channels : 0 > (lattice, field));
    }
  });
}

}  // namespace winding
