// The lattice formula for a ring or an open path, with the rule that says when to trust it.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/fields/lattice.hpp"
#include "kernels/fields/phases.hpp"
#include "kernels/fields/verdict.hpp"

namespace winding {

// docs/charges.md gives the reasons. Angles are in radians.
inline constexpr double kSafeStep = 1.0;
inline constexpr double kSafeJump = 1.1;
inline constexpr double kSafeZigzag = 0.25;
inline constexpr double kNoiseMargin = 3;  // roughnesses between the largest step and π
inline constexpr double kJumpMargin = 5;   // backgrounds by which a jump or a zigzag may pass those
inline constexpr double kLeastAmplitude = 0.1;  // of the median
inline constexpr double kSamePhase = 1e-4;      // of a last site that repeats the first

// One worker alone on a ring. A GPU's warp offers the same calls.
struct Solo {
  [[nodiscard]] WINDING_HD static Lane lane() { return {}; }
  WINDING_HD static void sync() {}
  // Every worker gets all their values, joined by `join`.
  template <class T, class Join>
  [[nodiscard]] WINDING_HD static T all(T value, Join /*join*/) {
    return value;
  }
};

// Every worker of the team makes the same calls, and gets the same verdict.
template <class Team>
class RingVerdict {
 public:
  // `phases` is the team's scratch, (sites + 2). A ring has at least 3 sites.
  WINDING_HD RingVerdict(const float* ring, int sites, bool open, FixedPhase* phases)
      : re_(ring), im_(ring + sites), sites_(sites), open_(open), phases_(phases) {}

  WINDING_HD Verdict verdict() {
    const Verdict of_sites = read_sites();
    Verdict found = read_steps();
    if (of_sites.doubt == Doubt::none) return found;
    found.doubt = of_sites.doubt;
    found.site = of_sites.site;
    return found;
  }

 private:
  static constexpr std::uint32_t kInfinityBits = 0x7F800000;
  static constexpr double kRadians = 2 * kPi / kFixedTurn;
  static constexpr int kCoarse = 16;  // bits dropped from half a bend, so that its square fits 32
  static constexpr double kBendRadians = kRadians * (2 << kCoarse);

  // Sizes order as their bits do, with NaN on top, and loops over integers vectorise.
  WINDING_HD static std::uint32_t size_bits(float value) {
    std::uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & 0x7FFFFFFFU;
  }
  WINDING_HD static double size_of(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof bits);
    return value;
  }
  WINDING_HD static std::uint32_t size_of_step(std::int32_t step) {
    return step < 0 ? 0U - static_cast<std::uint32_t>(step) : static_cast<std::uint32_t>(step);
  }
  template <class T>
  WINDING_HD static T sum(T value) {
    return Team::all(value, [](T a, T b) { return a + b; });
  }
  template <class T>
  WINDING_HD static T least(T value) {
    return Team::all(value, [](T a, T b) { return lesser(a, b); });
  }
  template <class T>
  WINDING_HD static T most(T value) {
    return Team::all(value, [](T a, T b) { return greater(a, b); });
  }

  // The first of `count` places that passes the test, or `count`.
  template <class Test>
  WINDING_HD static int first_where(int count, Test test) {
    int first = count;
    for (int i = Team::lane().first; i < count; i += Team::lane().stride) {
      first = lesser(first, test(i) ? i : count);
    }
    return least(first);
  }

  [[nodiscard]] WINDING_HD std::uint32_t larger_part(int i) const {
    return greater(size_bits(re_[i]), size_bits(im_[i]));
  }
  [[nodiscard]] WINDING_HD bool has_phase(int i) const {
    return larger_part(i) - 1 < kInfinityBits - 1;
  }
  // The products are exact, so a fused multiply-add changes nothing.
  [[nodiscard]] WINDING_HD double squared_amplitude(int i) const {
    return double{re_[i]} * re_[i] + double{im_[i]} * im_[i];
  }

  WINDING_HD Verdict read_sites() {
    std::uint32_t smallest = ~0U;
    std::uint32_t largest = 0;
    const int sites = sites_;
    FixedPhase* __restrict__ phases = phases_;
    for (int i = Team::lane().first; i < sites; i += Team::lane().stride) {
      smallest = lesser(smallest, larger_part(i));
      largest = greater(largest, larger_part(i));
      phases[i] = fixed_phase_of({re_[i], im_[i]});
    }
    smallest = least(smallest);
    largest = most(largest);
    Team::sync();
    if (smallest == 0 || largest >= kInfinityBits) {
      const int hole = first_where(sites, [this](int i) { return !has_phase(i); });
      if (Team::lane().first == 0) bridge_holes();
      Team::sync();
      return {.site = hole,
              .doubt = larger_part(hole) == 0 ? Doubt::zero_vector : Doubt::not_finite};
    }
    // An amplitude is at most √2 times its larger part, so most rings need no median.
    if (size_of(smallest) > 1.5 * kLeastAmplitude * size_of(largest)) return {};
    return read_amplitudes();
  }

  // A site with no phase takes its neighbour's, so the charge is that of the other sites.
  WINDING_HD void bridge_holes() {
    int first = 0;
    while (first < sites_ - 1 && !has_phase(first)) ++first;
    for (int i = 0; i < sites_; ++i) {
      if (!has_phase(i)) phases_[i] = phases_[i <= first ? first : i - 1];
    }
  }

  // The median lies below a bound if more than half of the sites do, so nothing is sorted.
  [[nodiscard]] WINDING_HD Verdict read_amplitudes() const {
    const Lane lane = Team::lane();
    double smallest = INFINITY;
    for (int i = lane.first; i < sites_; i += lane.stride) {
      smallest = lesser(smallest, squared_amplitude(i));
    }
    smallest = least(smallest);
    const double bound = smallest / (kLeastAmplitude * kLeastAmplitude);
    int below = 0;
    double under = 0;  // the two nearest to the bound
    double over = INFINITY;
    for (int i = lane.first; i < sites_; i += lane.stride) {
      const double squared = squared_amplitude(i);
      below += squared < bound ? 1 : 0;
      under = squared < bound ? greater(under, squared) : under;
      over = squared < bound ? over : lesser(over, squared);
    }
    below = sum(below);
    if (2 * below > sites_) return {};
    if (2 * below == sites_ && sqrt(most(under)) + sqrt(least(over)) < 2 * sqrt(bound)) return {};
    return {.site = first_where(sites_, [&](int i) { return squared_amplitude(i) == smallest; }),
            .doubt = Doubt::small_amplitude};
  }

  // Carries the phases on for two sites, so that every step has a next one. Returns the steps.
  WINDING_HD int extend_phases() {
    const bool repeats =
        !open_ && size_of_step(step_back(phases_[sites_ - 1], phases_[0])) * kRadians < kSamePhase;
    const int steps = open_ || repeats ? sites_ - 1 : sites_;
    Team::sync();
    if (Team::lane().first == 0) {
      if (!open_) phases_[steps] = phases_[0];
      phases_[steps + 1] = open_ ? 2 * phases_[steps] - phases_[steps - 1] : phases_[1];
    }
    Team::sync();
    return steps;
  }

  [[nodiscard]] WINDING_HD std::int32_t step_at(int i) const {
    return step_back(phases_[i], phases_[i + 1]);
  }
  // The change from one step to the next, in kBendRadians.
  [[nodiscard]] WINDING_HD std::uint32_t bend_at(int i) const {
    return size_of_step((step_at(i + 1) >> 1) - (step_at(i) >> 1)) >> kCoarse;
  }
  // For independent noise on the sites, the width of a step's noise.
  WINDING_HD static double roughness_of(std::uint64_t bend_squares, int bends) {
    return sqrt(static_cast<double>(bend_squares) / (3.0 * bends)) * kBendRadians;
  }

  // The roughness of the bends under half the sharpest, which no jump inflates. Where they are the
  // minority, nothing stands out, and it is that of all.
  [[nodiscard]] WINDING_HD double background(int bends, std::uint32_t sharpest, double all) const {
    std::uint64_t squares = 0;
    int count = 0;
    for (int i = Team::lane().first; i < bends; i += Team::lane().stride) {
      const std::uint32_t bend = bend_at(i);
      squares += static_cast<std::uint64_t>(2 * bend < sharpest ? bend * bend : 0);
      count += 2 * bend < sharpest ? 1 : 0;
    }
    count = sum(count);
    return 2 * count > bends ? roughness_of(sum(squares), count) : all;
  }

  struct Steps {
    double before, own, after;  // in radians, with the opposite sign
  };
  // The step at an open end has one neighbour, which stands for both.
  [[nodiscard]] WINDING_HD Steps steps_around(int i, int steps) const {
    const int before = i > 0 ? i - 1 : open_ ? 1 : steps - 1;
    const int after = open_ && i == steps - 1 ? before : i + 1;
    return {step_at(before) * kRadians, step_at(i) * kRadians, step_at(after) * kRadians};
  }

  // A kink whose middle step has passed π shows as a step that runs against both its neighbours.
  [[nodiscard]] WINDING_HD int first_zigzag(int steps, double least_size) const {
    return first_where(steps, [=, this](int i) {
      const auto [before, own, after] = steps_around(i, steps);
      return before * own < 0 && after * own < 0 &&
             lesser(fabs(own), fabs(before + after)) > least_size;
    });
  }

  WINDING_HD Verdict read_steps() {
    const int steps = extend_phases();
    std::int64_t turned = 0;
    std::uint64_t bend_squares = 0;
    std::uint32_t largest = 0;
    std::uint32_t sharpest = 0;
    for (int i = Team::lane().first; i < steps; i += Team::lane().stride) {
      const std::uint32_t bend = bend_at(i);
      turned -= step_at(i);
      bend_squares += static_cast<std::uint64_t>(bend * bend);
      largest = greater(largest, size_of_step(step_at(i)));
      sharpest = greater(sharpest, bend);
    }
    largest = most(largest);
    sharpest = most(sharpest);
    const double step = largest * kRadians;
    const double bend = sharpest * kBendRadians;
    const int bends = open_ ? steps - 1 : steps;
    const double roughness = roughness_of(sum(bend_squares), bends);
    Verdict found{static_cast<double>(sum(turned)) / kFixedTurn, static_cast<float>(step)};
    constexpr double kBendOfZigzag = 1.5;  // at least, over its size
    if (step < kSafeStep && bend < kBendOfZigzag * kSafeZigzag) return found;
    const double margin =
        step > kUnsafeStep ? 0 : kJumpMargin * background(bends, sharpest, roughness);
    if (step >= kSafeStep) {
      const int site =
          first_where(steps, [&](int i) { return size_of_step(step_at(i)) == largest; });
      const Steps around = steps_around(site, steps);
      const double jump = fabs(around.own - (around.before + around.after) / 2);
      const Doubt doubt = step > kUnsafeStep                       ? Doubt::large_step
                          : jump > kSafeJump + margin              ? Doubt::sudden_step
                          : step + kNoiseMargin * roughness >= kPi ? Doubt::noisy_steps
                                                                   : Doubt::none;
      if (doubt != Doubt::none) return {found.raw, found.largest_step, site, doubt};
    }
    if (bend < kBendOfZigzag * (kSafeZigzag + margin)) return found;
    const int site = first_zigzag(steps, kSafeZigzag + margin);
    return site < steps ? Verdict{found.raw, found.largest_step, site, Doubt::zigzag} : found;
  }

  const float* re_;
  const float* im_;
  int sites_;
  bool open_;
  FixedPhase* phases_;
};

}  // namespace winding
