#include "host/lattice/rims.hpp"

#include <array>
#include <bit>

#include "kernels/fields/strip.hpp"

namespace winding {
namespace {

Loop perimeter_of(const Lattice& lattice) {
  const int right = lattice.width - 1;
  const int top = lattice.height - 1;
  Loop loop;
  for (int x = 0; x < right; ++x) loop.push_back(x);
  for (int y = 0; y < top; ++y) loop.push_back(y * lattice.width + right);
  for (int x = right; x > 0; --x) loop.push_back(top * lattice.width + x);
  for (int y = top; y > 0; --y) loop.push_back(y * lattice.width);
  return loop;
}

// The rims of the full cells: the far side of each triangle that has one corner empty or outside.
class RimLinks {
 public:
  explicit RimLinks(const Lattice& lattice) : lattice_(lattice), exits_(lattice.sites()) {}

  // Of the plaquette at (x, y). `full` says it of the corners a, b, c and d.
  void add(int x, int y, std::array<bool, 4> full) {
    constexpr std::array<Place, 4> kCorners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
    for (const std::array triangle : {std::array{0, 1, 2}, std::array{0, 2, 3}}) {
      for (int k = 0; k < 3; ++k) {
        const int from = triangle[(k + 2) % 3];
        const int to = triangle[(k + 1) % 3];
        if (full[triangle[k]] || !full[from] || !full[to]) continue;
        starts_.push_back(moved({x, y}, kCorners[from]));
        const Place step{kCorners[to].x - kCorners[from].x, kCorners[to].y - kCorners[from].y};
        exits_[site_of(starts_.back())] |= 1 << (3 * step.y + step.x + 4);
      }
    }
  }

  // Uses the links up.
  std::vector<Loop> loops() {
    std::vector<Loop> found;
    for (Place place : starts_) {
      if (exits_[site_of(place)] != 0) found.emplace_back();
      while (const std::uint16_t exits = exits_[site_of(place)]) {
        found.back().push_back(site_of(place));
        exits_[site_of(place)] = exits & (exits - 1);
        const int way = std::countr_zero(exits);
        place = moved(place, {way % 3 - 1, way / 3 - 1});
      }
    }
    return found;
  }

 private:
  struct Place {
    int x, y;
  };
  [[nodiscard]] int site_of(Place place) const { return place.y * lattice_.width + place.x; }
  [[nodiscard]] Place moved(Place from, Place step) const {
    return {lattice_.column(from.x + step.x), lattice_.row(from.y + step.y)};
  }

  Lattice lattice_;
  std::vector<std::uint16_t> exits_;  // of each site: a bit for each step that a link takes from it
  std::vector<Place> starts_;
};

void mark_full_cells(const Lattice& lattice, const float* field, std::string& full) {
  const int width = lattice.width;
  full.assign(std::size_t{2U + width} * (lattice.height + 2), 0);
  for (int y = 0; y <= lattice.height && lattice.row(y) >= 0; ++y) {
    char* __restrict__ row = &full[std::size_t{2U + width} * (y + 1) + 1];
    const In values{field + std::int64_t{lattice.row(y)} * width, lattice.sites()};
    for (int c = 0; c < lattice.channels; ++c) {
      WINDING_EACH_SITE(x, width) row[x] |= static_cast<char>(values(c, x) != 0);
    }
    if (!lattice.open) row[width] = row[0];
  }
}

std::vector<Loop> traced(const Lattice& lattice, const std::string& full) {
  const int width = lattice.width;
  const int start = lattice.open ? -1 : 0;
  RimLinks links(lattice);
  std::string mixed(width + 1, 0);  // 1 for a plaquette with both full and empty corners
  for (int y = start; y < lattice.height; ++y) {
    const char* a = &full[std::size_t{2U + width} * (y + 1) + 1];
    const char* d = a + width + 2;
    char* __restrict__ marks = &mixed[1];
    for (int x = start; x < width; ++x)
      marks[x] = static_cast<char>(((a[x] + a[x + 1] + d[x] + d[x + 1]) & 3) != 0);
    for (auto at = mixed.find('\1'); at != std::string::npos; at = mixed.find('\1', at + 1)) {
      const int x = static_cast<int>(at) - 1;
      links.add(x, y, {a[x] != 0, a[x + 1] != 0, d[x + 1] != 0, d[x] != 0});
    }
  }
  return links.loops();
}

}  // namespace

const std::vector<Loop>& Rims::of(const Lattice& lattice, const float* field,
                                  bool has_empty_cells) {
  next_.clear();
  if (has_empty_cells) mark_full_cells(lattice, field, next_);
  if (lattice == lattice_ && next_ == full_) return loops_;
  lattice_ = lattice;
  std::swap(full_, next_);
  return loops_ = has_empty_cells ? traced(lattice, full_) : std::vector(1, perimeter_of(lattice));
}

}  // namespace winding
