// A whole input in memory, as networks, smoothing and training take it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "host/lattice/reasons.hpp"
#include "host/nn/engine.hpp"
#include "host/sources/field_reader.hpp"

namespace winding {

// The fields of one kind, size and boundary.
struct FieldGroup {
  Lattice lattice;
  Samples samples;  // with charges, if the reader was asked for them and every file has them
  std::vector<std::int64_t> numbers;   // of each sample, in the whole input
  std::string place;                   // of the first, to open a message
  Guesses guesses;                     // made for any of their files
  std::vector<Verdict> ring_verdicts;  // by the formula, from before the amplitudes were dropped
};

struct LoadedFields {
  std::vector<InputFile> files;
  std::vector<FieldGroup> groups;
  std::map<std::int64_t, Verdict> faults;  // the fields that cannot be read, which are in no group

  [[nodiscard]] std::int64_t count() const {
    return files.back().first + files.back().fields.count;
  }
};

// What a model of rings needs: closed rings, with a direction at every site.
struct RingModel {
  // 0 for any. A ring gains or loses a last site that repeats its first, if that makes it fit.
  int sites = 0;
};

// For a caller that needs only a few fields at a time: `take` is shown each group whenever it has
// grown to `values`, and at the end. The group is then emptied.
struct Pieces {
  std::size_t values = 0;
  std::function<void(const FieldGroup&)> take;
};

// Reads to the end. Every vector is a unit vector, or zero for an empty cell. A field with a NaN is
// a fault, and so is one with a zero vector if it is for a model of rings. Throws InputError.
LoadedFields load_fields(FieldReader& reader, std::optional<RingModel> model = {},
                         const Pieces& pieces = {});

// For a caller that leaves no field out. Throws InputError for a fault, or for files that differ.
FieldGroup& only_group(LoadedFields& loaded);

// "2 rings that cannot be read, such as ring 7: zero vector at site 3". There must be a fault.
std::string fault_summary(const LoadedFields& loaded);

}  // namespace winding
