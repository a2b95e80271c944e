// Which files a command may replace or remove: those that winding wrote, and never its own inputs.
#pragma once

#include "host/io/files.hpp"
#include "winding/arrays.hpp"

namespace winding {

inline Paths joined(Paths first, const Paths& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Whether this file of a run, a sweep or a benchmark is one that winding wrote under that name.
// The contents tell, so copies and older folders count too. A link never does.
bool is_own(const fs::path& file);
// Whether anything else is there.
bool is_foreign(const fs::path& file);
// Throws InputError if it is.
void refuse_foreign(const fs::path& file);
// Leaves a foreign file alone.
void remove_if_own(const fs::path& file);

// Whether it is the arrays, the table, the OVF file or the picture of an earlier command, under any
// name.
bool is_earlier_output(const fs::path& file);

// Whether it is what `charge`, `predict` or `encode` wrote, which holds no field.
bool holds_only_answers(const fs::path& file);

// Throws InputError if any of the `outputs` is one of the `inputs`, however the two are spelt.
// Both may hold folders.
void spare_inputs(const Paths& inputs, const Paths& outputs);

}  // namespace winding
