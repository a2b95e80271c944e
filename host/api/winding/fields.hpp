// Fields with no network: generate them, find their charges, and smooth them.
#pragma once

#include <string>

#include "winding/arrays.hpp"
#include "winding/errors.hpp"
#include "winding/options.hpp"
#include "winding/series.hpp"

#pragma GCC visibility push(default)
namespace winding {

// Fields of one kind and size, in the shape that files have: docs/files.md.
struct Fields {
  std::string kind;  // as the setting `field` names it
  bool open = false;
  Array<float> x;

  // To pass them to another call. They must outlive it.
  [[nodiscard]] ArrayView view() const;
};

// What an input turned out to hold.
struct InputSummary {
  struct File {
    std::filesystem::path path;  // empty for an array
    std::int64_t first = 0;      // the number of its first field
    std::shared_ptr<const FrameSeries> series;
  };
  std::vector<File> files;
  std::int64_t count = 0;
  std::string description;  // "200 rings of 128 sites, read as angles in degrees"
};

// Whether to believe the answer for each field. The calls by field throw std::out_of_range.
class Trust {
 public:
  struct List;
  Trust();
  explicit Trust(std::shared_ptr<const List> list) : list_(std::move(list)) {}

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] bool trusted(std::int64_t field) const;
  [[nodiscard]] std::string reason(std::int64_t field) const;  // "ok", or the doubt and its place
  // A line that counts the doubts by their cause and says what to try. Empty where there is none.
  [[nodiscard]] std::string summary() const;

 protected:
  std::shared_ptr<const List> list_;
};

// With each field's charge by the lattice formula: docs/charges.md.
class Verdicts : public Trust {
 public:
  using Trust::Trust;

  [[nodiscard]] std::int32_t charge(std::int64_t field) const;
  [[nodiscard]] double raw(std::int64_t field) const;          // before rounding
  [[nodiscard]] float largest_step(std::int64_t field) const;  // between neighbours, in radians
};

struct Generated {
  std::string engine;
  Fields fields;
  std::vector<std::int32_t> charge;
  std::vector<std::int32_t> pattern;  // of a ring's signs; empty for other kinds

  // With the charges as labels, to train on.
  [[nodiscard]] ArrayView view() const;
};

enum class Set { train, test };

// The fields that a run with the same settings would use.
Generated generate(const Options& options = {}, Set set = Set::train,
                   const Callbacks& callbacks = {});

// What charge() may find beside the verdicts, in two dimensions.
struct ChargeDetails {
  bool density = false;
  bool picture = false;
  bool vortices = false;  // of o3 and xy fields
};

struct Charges {
  // Of the part of a field that lies in the plane.
  struct Vortex {
    std::int32_t field = 0;
    std::int32_t x = 0;  // of the plaquette's first corner
    std::int32_t y = 0;
    std::int32_t winding = 0;
    float polarity = 0;  // the mean m_z of the four corners; 0 in an xy field
  };

  std::string engine;
  InputSummary input;
  Verdicts verdicts;
  Array<float> density;  // (count, y, x): each plaquette's charge
  std::string picture;   // SVG, of the first 12 fields' densities
  std::vector<Vortex> vortices;
};

// It streams the input, so memory does not grow with the fields' size.
Charges charge(const Input& input, const Options& options = {}, const ChargeDetails& details = {},
               const Callbacks& callbacks = {});

struct Smoothed {
  std::string engine;
  InputSummary input;
  Fields fields;
  Verdicts verdicts;                   // after the last step
  Array<std::int32_t> charge_by_step;  // (count, steps + 1), from before the first step
  Array<double> raw_by_step;           // the same before rounding
  bool is_boundary_doubted = false;    // it was a guess, and the input's edges spoke against it
};

// By cooling, gradient flow or smearing. TrainedModel::smooth takes a network instead.
Smoothed smooth(const Input& input, const Options& options = {}, const Callbacks& callbacks = {});

}  // namespace winding
#pragma GCC visibility pop
