#include "host/lattice/edges.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "host/lattice/sites.hpp"

namespace winding {
namespace {

// Cosines of angles on the sphere. An open rim may stray 120° from its mean direction. One that is
// glued to itself must keep to a hemisphere, or the glue might pass over the far pole.
constexpr float kLeastRimCosine = -0.5F;
constexpr float kLeastGluedCosine = 0;

// The steps across a seam may pass those beside it by this much.
constexpr float kSeamAllowance = 0.25F;  // radians
constexpr float kSeamRatio = 1.25F;

template <class Points>
class PlaneEdges {
 public:
  PlaneEdges(const Lattice& lattice, Rims& rims, const Points& sites)
      : lattice_(lattice), rims_(rims), sites_(sites) {}

  void doubt(bool is_guessed, Verdict& verdict) const {
    if ((lattice_.open || verdict.has_empty_cells) && verdict.doubt == Doubt::none) {
      const std::vector<Loop>& rims = rims_.of(lattice_, sites_[0].first, verdict.has_empty_cells);
      const int site =
          Points::kIsCircle ? unclear_step(rims) : unclear_closure(rims, kLeastRimCosine);
      if (site >= 0) {
        verdict.doubt = Doubt::open_edge;
        verdict.place_at(site, lattice_);
      }
    }
    if (!is_guessed || verdict.doubt == Doubt::not_finite) return;
    if (lattice_.open) {
      const bool blames_rim =
          verdict.doubt == Doubt::open_edge || verdict.doubt == Doubt::half_integer;
      if (!blames_rim) return;
      const std::array both{seam_along(0), seam_along(1)};
      verdict.blames_boundary = std::ranges::max(both) == Seam::smooth;
    } else if (seam_along(0) == Seam::jumps || seam_along(1) == Seam::jumps) {
      Lattice cut = lattice_;
      cut.open = true;
      const std::vector<Loop>& rims = rims_.of(cut, sites_[0].first, verdict.has_empty_cells);
      if (unclear_closure(rims, kLeastGluedCosine) < 0) return;
      verdict.blames_boundary = true;
      if (verdict.doubt == Doubt::none) verdict.doubt = Doubt::edges_differ;
    }
  }

 private:
  enum class Seam { empty, smooth, jumps };

  // A cone from each rim to its mean direction closes the field, whose charge is then a whole
  // number. The sum rounds to that if the cones hold little, and it is the only one if no rim comes
  // near the pole opposite its mean. Returns −1, or else the site nearest to that pole.
  [[nodiscard]] int unclear_closure(const std::vector<Loop>& loops, float least_cosine) const {
    double cones = 0;
    float least = 1;
    int farthest = 0;
    for (const Loop& loop : loops) {
      const std::vector<float> direction = sites_.mean_of(loop);
      const In mean{direction.data(), 1};
      int before = loop.back();
      for (const int site : loop) {
        cones += sites_.triangle(mean, sites_[before], sites_[site]);
        const float cosine = sites_.cosine(mean, sites_[site]);
        if (cosine < least) farthest = site;
        least = std::min(least, cosine);
        before = site;
      }
    }
    return least >= least_cosine && std::abs(cones) <= kLargestFraction ? -1 : farthest;
  }

  // The vortices of an xy field add up to the winding of its rims, so only the steps there matter.
  // A lone empty cell may hide a core. Returns the site, or −1.
  [[nodiscard]] int unclear_step(const std::vector<Loop>& loops) const {
    constexpr std::size_t kRoundOneCell = 6;  // sites
    for (const Loop& loop : loops) {
      double turned = 0;
      int before = loop.back();
      for (const int site : loop) {
        const In a = sites_[before];
        const In b = sites_[site];
        const float step = std::atan2(a(0, 0) * b(1, 0) - a(1, 0) * b(0, 0), sites_.cosine(a, b));
        turned += step;
        const bool hides_core =
            site == loop.back() && loop.size() == kRoundOneCell && std::abs(turned) > kPi;
        if (std::abs(step) > kUnsafeStep || hides_core) return site;
        before = site;
      }
    }
    return -1;
  }

  // Holds the links that a periodic boundary adds across one axis against those that touch them.
  [[nodiscard]] Seam seam_along(int axis) const {
    const int extent = axis == 0 ? lattice_.width : lattice_.height;
    const int lines = axis == 0 ? lattice_.height : lattice_.width;
    const int step = axis == 0 ? 1 : lattice_.width;
    const int next_line = axis == 0 ? lattice_.width : 1;
    constexpr float kNoLink = 2;
    const auto cosine = [&](int a, int offset) {
      const bool is_link = sites_.is_full(a) && sites_.is_full(a + offset);
      return is_link ? sites_.cosine(sites_[a], sites_[a + offset]) : kNoLink;
    };
    const int last = (extent - 1) * step;
    float across = kNoLink;
    for (int line = 0; line < lines; ++line)
      across = std::min(across, cosine(line * next_line, last));
    if (across == kNoLink) return Seam::empty;
    const float excess = std::acos(std::clamp(across, -1.0F, 1.0F)) - kSeamAllowance;
    if (excess <= 0) return Seam::smooth;
    const float excuse = std::cos(excess / kSeamRatio);
    for (int line = 0; line < lines; ++line) {
      const int first = line * next_line;
      const int along = line > 0 ? -next_line : next_line;
      if (std::min({cosine(first, step), cosine(first + last, -step), cosine(first, along),
                    cosine(first + last, along)}) <= excuse)
        return Seam::smooth;
    }
    return Seam::jumps;
  }

  const Lattice& lattice_;
  Rims& rims_;
  Points sites_;
};

// A step that closes the ring may join the ends of an open path, and any other may be a unit's
// wrap.
void blame_guesses(const Lattice& ring, Guesses guesses, Verdict& verdict) {
  const bool is_jump = verdict.doubt == Doubt::sudden_step || verdict.doubt == Doubt::large_step;
  verdict.blames_boundary =
      is_jump && guesses.boundary && !ring.open && verdict.site == ring.width - 1;
  verdict.blames_unit = verdict.doubt == Doubt::sudden_step && guesses.unit;
}

}  // namespace

void doubt_edges(const Lattice& lattice, std::span<const float> fields, Guesses guesses,
                 std::span<Verdict> verdicts, Rims* kept) {
  Rims own;
  Rims& rims = kept != nullptr ? *kept : own;
  for (std::int64_t i = 0; i < std::ssize(verdicts); ++i) {
    if (lattice.axes() == 1) blame_guesses(lattice, guesses, verdicts[i]);
    if (lattice.axes() != 2) continue;
    visit_sites(lattice, &fields[i * lattice.size()], [&](const auto& sites) {
      PlaneEdges(lattice, rims, sites).doubt(guesses.boundary, verdicts[i]);
    });
  }
}

}  // namespace winding
