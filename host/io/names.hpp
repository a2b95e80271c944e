// What the name of a column or an array says about its numbers.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winding {

enum class Role {
  unknown,
  angle,      // theta, phase, angle, …, or a unit of angle alone
  real,       // re, real, cos
  imaginary,  // im, imag, sin
  site,       // what runs along a ring: site, k, frequency, …
  ring,       // what tells the rings of a long table apart: ring, sample, …
  label,      // charge
};

struct Name {
  // Letter case does not matter: "Phase (deg)", "THETA_RAD", "ImS11".
  explicit Name(std::string_view name);

  [[nodiscard]] bool is_part() const { return role == Role::real || role == Role::imaginary; }
  [[nodiscard]] bool holds_a_ring() const { return role == Role::angle || is_part(); }

  std::string text;
  Role role = Role::unknown;
  std::optional<double> turn;  // a whole turn, in the unit that the name states
  bool is_unit_alone = false;  // such as "(deg)"
  bool is_magnitude = false;   // mag, amplitude, |S11|, …
  bool is_in_decibels = false;
  // In lower case, without its unit or underscores: "mx" for "M_x (A/m)", "theta" for "θ_deg".
  std::string symbol;
};

// The places among `names` of x, y and z after this stem; each SIZE_MAX where there is none.
std::array<std::size_t, 3> along_axes(std::span<const Name> names, const std::string& stem);

// Those of the positions, such as X and Y or kx and ky. Empty unless there are two or three.
std::vector<std::size_t> positions_among(std::span<const Name> names);

// The places of a vector's components, such as mx, my, mz or S_x, S_y, S_z, or else of its polar
// angles theta and phi. Empty unless there is just one such vector, and the flags allow it.
struct Meaning;
std::vector<std::size_t> vector_among(std::span<const Name> names, const Meaning& flags);

}  // namespace winding
