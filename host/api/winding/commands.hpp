// For a program that offers the commands to its own users: their settings, and their progress.
#pragma once

#include <filesystem>

#include "winding/options.hpp"

#pragma GCC visibility push(default)
namespace winding {

// The settings of a TOML file, as --config reads them. Any command takes any of these.
Options read_config(const std::filesystem::path& file);

// Throws InputError for a setting that is no flag of this command, such as "charge".
void require_taken(const std::string& command, const Options& flags);

// A line for each setting that the command takes: "per_pattern: Rings of each ... [1000]".
std::string settings_help(const std::string& command);

// For on_progress. `print` takes a line that stays, and `redraw` a bar that replaces the last one.
// With no `redraw`, a long task prints a few plain lines.
using ShowLine = std::function<void(const std::string&)>;
std::function<void(const Progress&)> progress_bar(ShowLine print, ShowLine redraw = {});

}  // namespace winding
#pragma GCC visibility pop
