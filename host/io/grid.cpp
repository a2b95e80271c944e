#include "host/io/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/io/rearrange.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

// The grid's lines along one axis.
class Lines {
 public:
  // Positions within `least` of each other are on one line.
  Lines(const std::vector<double>& positions, double least) {
    std::ranges::unique_copy(positions, std::back_inserter(starts_));
    if (starts_.empty()) starts_.push_back(0);
    std::ranges::sort(starts_);
    double widest = 0;
    for (std::size_t i = 1; i < starts_.size(); ++i) widest = std::max(widest, gap(i));
    const double rounding = std::max({1e-4 * widest, 3e-7 * std::abs(starts_.back()), least});
    const auto is_same = [&](double start, double next) { return next - start <= rounding; };
    starts_.erase(std::unique(starts_.begin(), starts_.end(), is_same), starts_.end());
    numbers_.resize(starts_.size());
    std::iota(numbers_.begin(), numbers_.end(), 0);
  }

  // Takes the lines to be evenly spaced, so that those with no site count too.
  void fill_gaps() {
    double step = INFINITY;
    for (std::size_t i = 1; i < starts_.size(); ++i) step = std::min(step, gap(i));
    for (std::size_t i = 1; i < starts_.size(); ++i) {
      numbers_[i] = numbers_[i - 1] + std::llround(gap(i) / step);
    }
  }

  [[nodiscard]] std::int64_t count() const { return numbers_.back() + 1; }
  [[nodiscard]] std::int64_t of(const std::vector<double>& positions, std::int64_t site) const {
    if (positions.empty()) return 0;
    return numbers_[std::ranges::upper_bound(starts_, positions[site]) - starts_.begin() - 1];
  }

 private:
  [[nodiscard]] double gap(std::size_t i) const { return starts_[i] - starts_[i - 1]; }

  std::vector<double> starts_;
  std::vector<std::int64_t> numbers_;
};

// On a square lattice most sites have a next one along two axes. On a curve, a triangular lattice
// or a cloud of points they have not. `sites` is (n, z, y, x), and −1 in an empty cell.
bool is_connected(const std::vector<std::int64_t>& sites, const Dimensions& shape,
                  std::int64_t count) {
  std::int64_t inner = 0;
  for (std::int64_t cell = 0; cell < std::ssize(sites); ++cell) {
    int neighbours = 0;
    for (std::int64_t axis = 3, stride = 1; axis > 0 && sites[cell] >= 0; stride *= shape[axis--]) {
      if (cell / stride % shape[axis] + 1 < shape[axis] && sites[cell + stride] >= 0) ++neighbours;
    }
    if (neighbours >= 2) ++inner;
  }
  return 4 * inner >= count;
}

}  // namespace

bool put_on_grid(NumberArray& array, const Positions& positions) {
  constexpr double kMostCellsPerSite = 100;
  const std::int64_t width = array.shape.back();
  const std::int64_t count = array.numbers_from(0) / width;
  for (const std::vector<double>& along : positions) {
    if (!std::ranges::all_of(along, [](double at) { return std::isfinite(at); })) return false;
  }
  double reach = 0;
  for (const std::vector<double>& along : std::span(positions).first(3)) {
    if (!along.empty()) reach = std::max(reach, std::ranges::max(along) - std::ranges::min(along));
  }
  std::vector<Lines> lines;
  for (int i = 0; i < 4; ++i) lines.emplace_back(positions[i], i < 3 ? 1e-13 * reach : 0);
  const auto cell_of = [&](std::int64_t site) {
    std::int64_t cell = 0;
    for (const int i : {2, 1, 0}) cell = cell * lines[i].count() + lines[i].of(positions[i], site);
    return cell;
  };
  const auto cells = [&] {
    return 1.0 * lines[0].count() * lines[1].count() * lines[2].count() / count;  // for each site
  };
  if (count == 0 || cells() > kMostCellsPerSite) return false;
  std::int64_t frames = 0;
  for (std::int64_t site = 0, first = cell_of(0); site < count; ++site) {
    if (cell_of(site) == first) ++frames;
  }
  const bool is_full = std::llround(cells() * count) * frames == count;
  // Layers in z may lie at any heights.
  const int axes = lines[0].count() > 1 && lines[1].count() > 1 ? 2 : 3;
  for (int i = 0; i < axes && !is_full; ++i) lines[i].fill_gaps();
  if (count % frames != 0 || cells() * frames > kMostCellsPerSite) return false;

  const Dimensions shape{frames, lines[2].count(), lines[1].count(), lines[0].count()};
  const std::int64_t each = shape[1] * shape[2] * shape[3];
  require_room(8.0 * frames * each * (width + 2), array.place);
  std::vector<std::int64_t> sites(static_cast<std::size_t>(frames * each), -1);
  for (std::int64_t site = 0; site < count; ++site) {
    const std::int64_t frame =
        lines[3].count() == frames ? lines[3].of(positions[3], site) : site / (count / frames);
    if (std::exchange(sites[frame * each + cell_of(site)], site) >= 0) return false;
  }
  if (!is_connected(sites, shape, count)) return false;

  // An empty cell is a zero vector, so an angle alone needs a magnitude before it.
  const std::int64_t magnitudes = width == 1 && !is_full ? 1 : 0;
  const std::vector<double> numbers = take(array, count * width);
  std::vector<std::vector<double>> placed(1);
  placed[0].resize(sites.size() * (width + magnitudes));
  for (std::size_t cell = 0; cell < sites.size(); ++cell) {
    if (sites[cell] < 0) continue;
    double* first = std::fill_n(&placed[0][cell * (width + magnitudes)], magnitudes, 1);
    std::copy_n(&numbers[sites[cell] * width], width, first);
  }
  Meaning stated = array.stated;
  stated.axes = "nzyxc";
  if (magnitudes > 0) stated.form = Form::polar;
  array = array_in_memory(array.place, shape, std::move(placed));
  array.shape.push_back(width + magnitudes);
  array.stated = stated;
  array.is_open_by_default = !is_full;
  return true;
}

}  // namespace winding
