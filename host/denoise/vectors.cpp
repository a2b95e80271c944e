#include "host/denoise/vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/errors.hpp"

namespace winding {
namespace {

// Each site's squared length.
std::vector<float> squares_of(const float* field, int channels, std::int64_t sites) {
  std::vector<float> squares(sites);
  for (int c = 0; c < channels; ++c, field += sites) {
    for (std::int64_t i = 0; i < sites; ++i) squares[i] += field[i] * field[i];
  }
  return squares;
}

bool is_full(float square) { return square > 0 && square < INFINITY; }

// The mean dot product of neighbours along x and y. The noise of two sites does not enter it.
double neighbour_overlap(const Lattice& lattice, std::span<const float> vectors,
                         const std::vector<std::uint8_t>& full) {
  const int width = lattice.width;
  double sum = 0;
  std::int64_t pairs = 0;
  // Pairs `count` sites from one place on with as many from another.
  const auto add = [&](std::int64_t here, std::int64_t there, int count) {
    for (int i = 0; i < count; ++i) pairs += full[here + i] & full[there + i];
    for (std::size_t plane = 0; plane < vectors.size(); plane += full.size()) {
      const float* first = &vectors[plane];
      sum += std::transform_reduce(first + here, first + here + count, first + there, 0.0F);
    }
  };
  for (int y = 0; y < lattice.height; ++y) {
    const std::int64_t line = std::int64_t{y} * width;
    add(line, line + 1, width - 1);
    if (!lattice.open) add(line + width - 1, line, 1);
    if (lattice.row(y + 1) >= 0) add(line, std::int64_t{lattice.row(y + 1)} * width, width);
  }
  return pairs > 0 ? sum / static_cast<double>(pairs) : 1;
}

}  // namespace

int vector_channels(const Lattice& lattice) {
  constexpr int kMostComponents = 16;
  if (lattice.kind == FieldKind::u1) {
    throw InputError("the denoiser takes rings, o3 and cpn fields, and not u1 links");
  }
  if (lattice.kind != FieldKind::cpn) return lattice.channels;
  const int n = lattice.components();
  if (n < 2 || n > kMostComponents) {
    throw InputError("the denoiser takes cpn fields of 2 to 16 components, not " +
                     std::to_string(n));
  }
  return n * n;
}

std::vector<float> vectors_of(const FieldWorkers& workers, const Lattice& lattice,
                              std::span<const float> fields) {
  const int channels = vector_channels(lattice);
  const std::int64_t sites = lattice.sites();
  const bool is_projector = lattice.kind == FieldKind::cpn;
  std::vector<float> vectors = is_projector ? projectors_of(workers, lattice, fields)
                                            : std::vector(fields.begin(), fields.end());
  const int n = lattice.components();
  const float diagonal = is_projector ? 1 / static_cast<float>(n) : 0;
  const float scale = 1 / std::sqrt(1 - diagonal);
  for (float* plane = vectors.data(); plane != vectors.data() + vectors.size();) {
    const std::vector<float> squares = squares_of(plane, channels, sites);
    for (int c = 0; c < channels; ++c, plane += sites) {
      const float trace = c % (n + 1) == 0 ? diagonal : 0;
      for (std::int64_t i = 0; i < sites; ++i) {
        plane[i] = is_full(squares[i]) ? (plane[i] - trace) * scale : 0;
      }
    }
  }
  return vectors;
}

void point_fields_along(const FieldWorkers& workers, const Lattice& lattice,
                        std::vector<float> vectors, std::span<float> fields) {
  if (lattice.kind == FieldKind::cpn) {
    vectors = leading_vectors(workers, lattice, vectors);
  } else {
    normalize_fields(workers, lattice, vectors);
  }
  const std::int64_t sites = lattice.sites();
  for (std::int64_t first = 0; first < std::ssize(fields); first += lattice.size()) {
    const std::vector<float> before = squares_of(&fields[first], lattice.channels, sites);
    const std::vector<float> after = squares_of(&vectors[first], lattice.channels, sites);
    if (!std::isfinite(std::reduce(after.begin(), after.end()))) {
      throw InputError("the model's weights are so large that its outputs overflow");
    }
    for (std::int64_t at = first; at < first + lattice.size(); at += sites) {
      for (std::int64_t i = 0; i < sites; ++i) {
        if (is_full(before[i]) && after[i] > 0) fields[at + i] = vectors[at + i];
      }
    }
  }
}

std::vector<std::uint8_t> full_cells(const Lattice& lattice, std::span<const float> vectors) {
  const auto channels = static_cast<int>(std::ssize(vectors) / lattice.sites());
  const std::vector<float> squares = squares_of(vectors.data(), channels, lattice.sites());
  std::vector<std::uint8_t> full(squares.size());
  std::transform(squares.begin(), squares.end(), full.begin(), is_full);
  return full;
}

StandardForm::StandardForm(const Lattice& lattice, Way way, std::span<float> vectors)
    : mean_(vector_channels(lattice)) {
  constexpr double kLeastOverlap = 0.02;  // of a field that is all noise
  const std::vector<std::uint8_t> full = full_cells(lattice, vectors);
  gain_ = static_cast<float>(
      1 / std::sqrt(std::max(neighbour_overlap(lattice, vectors, full), kLeastOverlap)));
  for (float& value : vectors) value *= gain_;
  if (way == Way::invariant) return;
  frame_.emplace(vectors, vector_channels(lattice)).enter(vectors);
  const auto cells = std::max<std::int64_t>(std::count(full.begin(), full.end(), 1), 1);
  float* plane = vectors.data();
  for (float& mean : mean_) {
    mean = static_cast<float>(std::reduce(plane, plane + lattice.sites(), 0.0) /
                              static_cast<double>(cells));
    for (const std::uint8_t is_there : full) *plane++ -= is_there != 0 ? mean : 0;
  }
}

float StandardForm::mean_length() const {
  return std::sqrt(std::inner_product(mean_.begin(), mean_.end(), mean_.begin(), 0.0F));
}

void StandardForm::undo(std::span<float> vectors) const {
  if (!frame_) return;
  const std::size_t sites = vectors.size() / mean_.size();
  for (std::size_t c = 0; c < mean_.size(); ++c) {
    for (float& value : vectors.subspan(c * sites, sites)) value += mean_[c];
  }
  frame_->leave(vectors);
}

}  // namespace winding
