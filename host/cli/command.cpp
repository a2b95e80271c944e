#include "host/cli/command.hpp"

#include "host/cli/signals.hpp"
#include "host/cli/terminal.hpp"

namespace winding {

std::string Invocation::text(const std::string& name, const std::string& otherwise) const {
  return has(name) ? given.at(name) : otherwise;
}

Paths Invocation::settings_files() const {
  Paths files;
  for (const char* name : {"--config", "FILE"}) {
    if (has(name)) files.emplace_back(text(name));
  }
  return files;
}

Options Invocation::options() const {
  Options all = config;
  all.insert(all.end(), flags.begin(), flags.end());
  return all;
}

Callbacks program_callbacks() {
  return {print_message, print_progress, [] { return stop_signal() != 0; }};
}

}  // namespace winding
