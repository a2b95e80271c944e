// Messages and progress on standard error: a bar on a terminal, and a few plain lines otherwise.
#pragma once

#include <string>

#include "winding/options.hpp"

namespace winding {

// One whole line, from any thread. It takes the place of a bar.
void print_message(const std::string& line);
// Both escape control characters, but this keeps line ends.
void print_lines(const std::string& lines);

// One thread at a time.
void print_progress(const Progress& progress);

}  // namespace winding
