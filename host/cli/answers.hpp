// One entry for each field of an input: as a table, as lists with --json, or in the file --out.
#pragma once

#include "host/cli/command.hpp"
#include "winding/answers.hpp"

namespace winding {

// For output_options of a command that has only a table to write.
inline constexpr const char* kTableFileHelp = "The .csv or .npz file to write";

// The positional INPUT of a command that reads fields.
Option input_option();

// As a table if the name ends in .csv, and otherwise as arrays. A table holds a listing in place
// of the fields, which are then printed.
void write_answers(const fs::path& out, const Answers& answers);

// Writes `out` now, unless it is empty, and leaves the rest to main. The JSON object opens with
// `facts`.
Output output_of(Answers answers, const fs::path& out, const Invocation& invocation,
                 Json facts = Json::object());

}  // namespace winding
