// A command as data. To add one, write a file that returns its Command and list it in commands.hpp.
// The settings that it takes are in api/commands.cpp.
#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/io/json.hpp"
#include "host/runs/ownership.hpp"
#include "host/runs/settings.hpp"

namespace winding {

// An argument that is not a setting: "--name" is a flag, and "NAME" stands by position.
struct Option {
  enum class Kind { optional, required, toggle };  // a toggle takes no value
  std::string name;
  std::string help;
  Kind kind = Kind::optional;
};

// What the user typed.
struct Invocation {
  std::map<std::string, std::string> given;  // by Option::name, with --json and --config
  Paths inputs;                              // INPUT, which may be several and so is not among them
  Options config;  // of the --config file, which may be a pipe and so is read once
  Options flags;

  [[nodiscard]] bool has(const std::string& name) const { return given.contains(name); }
  [[nodiscard]] std::string text(const std::string& name, const std::string& otherwise = "") const;
  // The --config file and a sweep's FILE, as far as they were given.
  [[nodiscard]] Paths settings_files() const;
  // The file's, then the flags.
  [[nodiscard]] Options options() const;
  [[nodiscard]] Assignments assignments() const { return assignments_of(options()); }
  [[nodiscard]] Settings settings() const { return resolve_settings(assignments()); }
};

// main prints `json` under --json and `text` otherwise. A command itself writes to stderr alone.
struct Output {
  Json json = Json::object();
  std::string text;
  std::optional<std::string> failure;        // printed after the output, with exit status 1
  std::function<void(std::ostream&)> print;  // in place of `json` and `text`, for a long output
  std::string closing;                       // a line for standard error, after the output
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<Output(const Invocation&)> run;
};

// They print on standard error, and stop on a signal.
Callbacks program_callbacks();

struct ParsedCommand {
  Command command;
  Invocation invocation;
  std::optional<std::string> reply;    // to --help or --version, in place of running a command
  std::optional<std::string> refusal;  // if no command was named; the reply then lists them
};

// Throws InputError.
ParsedCommand parse_arguments(std::vector<std::string> arguments);

}  // namespace winding
