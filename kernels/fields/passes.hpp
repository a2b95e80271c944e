// Runs a pass, or the lattice formula, on a strip of any kind of field.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/fields/kinds.hpp"

namespace winding {

// Of a site's links along x and y: the sum of their dot products, and how many join full cells.
// Then 1 if its own cell is full.
enum LinkChannel { kOverlaps, kPairs, kCells, kLinkChannels };

// Channels of what `embed` writes.
WINDING_HD int embedded_channels(const Lattice& lattice) {
  const bool is_complex = facts_of(lattice.kind).site == Site::complex_vector;
  return is_complex ? lattice.components() * lattice.components() : lattice.channels;
}

// The channels of a pass's arrays, and of the scratch that each site needs.
struct PassChannels {
  int in, out, work = 0;

  WINDING_HD explicit PassChannels(const Pass& pass) : in(pass.lattice.channels), out(in) {
    const Operation operation = pass.operation;
    const int embedded = embedded_channels(pass.lattice);
    if (operation == Operation::diffuse || operation == Operation::project) in = embedded;
    if (operation == Operation::diffuse || operation == Operation::embed) out = embedded;
    if (operation == Operation::links) out = kLinkChannels;
    if (facts_of(pass.lattice.kind).site != Site::complex_vector) return;
    // Two matrices for leading_vector(); in cooling they are 4×4, and its answer follows them.
    if (operation == Operation::cool) work = 2 * 4 * 4 + 2 * 4;
    if (operation == Operation::project) work = 2 * embedded;
  }
};

template <int kSites>
WINDING_HD void write_links(const StripPass& p) {
  const DotProducts<kSites> here(p.in.here, p.in.here, p.channels, p.in.sites);
  const DotProducts<kSites> right(p.in.right, p.in.right, p.channels, p.in.sites);
  const DotProducts<kSites> up(p.in.up, p.in.up, p.channels, p.in.sites);
  const DotProducts<kSites> along_x(p.in.here, p.in.right, p.channels, p.in.sites);
  const DotProducts<kSites> along_y(p.in.here, p.in.up, p.channels, p.in.sites);
  const auto full = [](float square) { return square > 0 ? 1.0F : 0.0F; };
  WINDING_EACH_SITE(i, p.in.sites) {
    p.out(kOverlaps, i) = along_x[i] + along_y[i];
    p.out(kPairs, i) = full(here[i]) * (full(right[i]) + full(up[i]));
    p.out(kCells, i) = full(here[i]);
  }
}

// `in` is a strip of pass.in, and `field` the same strip of pass.field.
template <class Kind, int kSites>
WINDING_HD void pass_strip(const Pass& pass, const Strip& in, const Strip& field, Out out,
                           Out work) {
  StripPass p{pass, in, field, out, work, pass.lattice.channels};
  if (pass.operation == Operation::normalize)
    return normalize<kSites>(in.here, out, p.channels, in.sites);
  if (pass.operation == Operation::links) return write_links<kSites>(p);
  // A constant unrolls the loops over channels.
  if constexpr (Kind::facts().site != Site::complex_vector) p.channels = Kind::facts().channels;
  Kind::template smooth<kSites>(p);
}

// The pass at one site of one field. `work` is (PassChannels::work), with any stride.
template <class Kind>
WINDING_HD void pass_site(const Pass& pass, std::int64_t field, int site, const float* zero,
                          Out work) {
  const Lattice& lattice = pass.lattice;
  const PassChannels channels(pass);
  const std::int64_t sites = lattice.sites();
  constexpr int kAxes = Kind::facts().axes;
  const float* cells = pass.field != nullptr ? pass.field : pass.in;
  pass_strip<Kind, 1>(pass,
                      strip_at<kAxes>(lattice, pass.in + field * channels.in * sites, site, zero),
                      strip_at<kAxes>(lattice, cells + field * lattice.size(), site, zero),
                      {pass.out + field * channels.out * sites + site, sites}, work);
}

// Writes each cell's charge to `density` (strip.sites).
template <class Kind, int kSites>
WINDING_HD Tally tally_strip(const Lattice& lattice, const Strip& strip, float* density) {
  float roughness[kSites];        // NOLINT(modernize-avoid-c-arrays)
  std::int32_t findings[kSites];  // NOLINT(modernize-avoid-c-arrays)
  std::int32_t empty[kSites];     // NOLINT(modernize-avoid-c-arrays)
  Kind::template cell_charges<kSites>(lattice, strip, [&](int i, CellCharge cell) {
    density[i] = cell.charge;
    roughness[i] = cell.roughness;
    findings[i] = static_cast<std::int32_t>(cell.finding);
    empty[i] = cell.is_empty;
  });
  Tally tally;
  const int first = (strip.z * lattice.height + strip.y) * lattice.width + strip.x;
  WINDING_EACH_SITE(i, strip.sites) {
    // Adding kShift rounds to whole kTallyUnit, and leaves their number in the low bits.
    constexpr double kShift = 0x1.8p52 * kTallyUnit;
    constexpr std::int64_t kShiftBits = 0x40F8000000000000;
    const double shifted = density[i] + kShift;
    Tally one{0, 0, findings[i] * kMostPlaneSites + first + i};
    memcpy(&one.charge, &shifted, sizeof shifted);
    memcpy(&one.roughness, &roughness[i], sizeof(float));
    one.charge -= kShiftBits;
    one.has_empty_site = empty[i];
    tally.join(one);
  }
  return tally;
}

// Of a kind with a rule of its own. Every worker of the team calls it, and gets the same verdict.
template <class Team>
WINDING_HD Verdict own_verdict(const Lattice& lattice, const float* field, std::uint32_t* scratch) {
  return visit_kind(lattice.kind, [&](auto kind) WINDING_INLINED {
    using Kind = decltype(kind);
    if constexpr (HasOwnVerdict<Kind>) {
      return Kind::template verdict<Team>(lattice, field, scratch);
    } else {
      return Verdict{NAN, 0, 0, Doubt::not_finite};
    }
  });
}

}  // namespace winding
