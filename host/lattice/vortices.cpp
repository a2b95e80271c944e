#include "host/lattice/vortices.hpp"

#include <algorithm>
#include <array>

#include "kernels/fields/phases.hpp"
#include "kernels/fields/strip.hpp"

namespace winding {
namespace {

constexpr float kZero = 0;

bool has_angle(In m) { return square_of(m.complex(0, 0)) >= kLeastInPlane * kLeastInPlane; }

bool is_usable(const Lattice& lattice, const float* field, int x, int y) {
  const Strip site = strip_at(lattice, field, y * lattice.width + x, &kZero);
  return has_angle(site.here) ||
         (lattice.channels > 2 && fabsf(site.here(2, 0)) > 0.5F && has_angle(site.left) &&
          has_angle(site.right) && has_angle(site.down) && has_angle(site.up));
}

}  // namespace

std::vector<Vortex> find_vortices(const Lattice& lattice, const float* field) {
  std::vector<Vortex> found;
  const In m{field, lattice.sites()};
  for (int y = 0; y < lattice.height && lattice.row(y + 1) >= 0; ++y) {
    for (int x = 0; x < lattice.width && lattice.column(x + 1) >= 0; ++x) {
      const int right = lattice.column(x + 1);
      const int up = lattice.row(y + 1);
      const std::array corners{y * lattice.width + x, y * lattice.width + right,
                               up * lattice.width + right, up * lattice.width + x};
      const auto keeps_sign = [&](int c) {
        const auto [least, most] =
            std::minmax({m(c, corners[0]), m(c, corners[1]), m(c, corners[2]), m(c, corners[3])});
        return least > 0 || most < 0;
      };
      if (keeps_sign(0) || keeps_sign(1)) continue;
      // Each link is taken along +x or +y, so its two plaquettes agree about a half turn.
      const auto step = [&](int from, int to) -> std::int64_t {
        return step_back(fixed_phase_of(m.complex(0, corners.at(from))),
                         fixed_phase_of(m.complex(0, corners.at(to))));
      };
      const auto winding =
          static_cast<int>((step(3, 2) + step(0, 3) - step(0, 1) - step(1, 2)) >> 32);
      if (winding == 0 || !is_usable(lattice, field, x, y) ||
          !is_usable(lattice, field, right, y) || !is_usable(lattice, field, right, up) ||
          !is_usable(lattice, field, x, up)) {
        continue;
      }
      float polarity = 0;
      for (const int corner : corners) polarity += lattice.channels > 2 ? m(2, corner) / 4 : 0;
      found.push_back({x, y, winding, polarity});
    }
  }
  return found;
}

}  // namespace winding
