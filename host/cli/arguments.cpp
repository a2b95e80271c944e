// Parses the command line. No other file includes CLI11, which is slow to compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <utility>

#include "host/api/commands.hpp"
#include "host/cli/commands.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back({"--config", "A TOML file of settings, which flags beat"});
  options.push_back({"--json", "Print one JSON object on standard output", Option::Kind::toggle});
  return options;
}

std::string placeholder(const SettingField& field, const SettingValue& value) {
  if (field.kind == SettingField::Kind::path) return "PATH";
  if (!field.choices.empty()) return CLI::detail::join(field.choices, "|");
  if (std::holds_alternative<std::string>(value)) return "TEXT";
  return std::holds_alternative<double>(value) ? "X" : "N";
}

// Every value is kept as text: resolve_settings checks flags and files alike.
void declare(CLI::App& app, const Command& command) {
  app.allow_extras();
  app.option_defaults()->take_last();
  for (const Option& option : options_of(command)) {
    if (option.kind == Option::Kind::toggle) {
      app.add_flag(option.name, option.help)->disable_flag_override();
    } else {
      app.add_option(option.name, CLI::callback_t{}, option.help)
          ->required(option.kind == Option::Kind::required)
          ->type_name(option.name.starts_with("--") ? "VALUE" : "");
    }
  }
  const Settings defaults = default_settings(command.name);
  for (const SettingField& field : setting_fields()) {
    if (!takes(command.name, field)) continue;
    const std::string flag = "--" + field.name;
    const SettingValue value = field.value_in(defaults);
    const std::string shown = to_text(value);
    const std::string help = field.help + (shown.empty() ? "" : " [" + shown + "]");
    CLI::Option* option =
        std::holds_alternative<bool>(value)
            ? app.add_flag(flag, field.help)
            : app.add_option(flag, CLI::callback_t{}, help)->type_name(placeholder(field, value));
    option->group(std::string(field.group));
  }
}

[[noreturn]] void refuse_extra(const CLI::App& app, const Command& command,
                               const std::string& extra) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) flags.push_back(option->get_name());
  const std::string typed = extra.substr(0, extra.find('='));
  throw InputError(command.name + " does not take '" + extra + "'" +
                   suggestion(plain_name(typed), flags));
}

// The words that no option took are further inputs, for a command that takes INPUT. A list option
// of CLI11 would split a name in brackets at its commas.
Paths further_inputs(const CLI::App& app, const Command& command) {
  const bool takes_input = app.get_option_no_throw("INPUT") != nullptr;
  bool has_flags = true;
  Paths inputs;
  for (const std::string& word : app.remaining()) {
    if (word == "--" && std::exchange(has_flags, false)) continue;
    if (!takes_input || (has_flags && word.starts_with('-'))) refuse_extra(app, command, word);
    if (word.empty()) throw InputError("INPUT is empty");
    inputs.emplace_back(word);
  }
  return inputs;
}

Invocation collect(const CLI::App& app, const Command& command) {
  Invocation invocation{.inputs = further_inputs(app, command)};
  for (const Option& option : options_of(command)) {
    const CLI::results_t& given = app.get_option(option.name)->results();
    if (given.empty()) continue;
    if (given.back().empty()) throw InputError(option.name + " is empty");
    if (option.name == "INPUT") {
      invocation.inputs.insert(invocation.inputs.begin(), given.back());
    } else {
      invocation.given[option.name] = given.back();
    }
  }
  for (const SettingField& field : setting_fields()) {
    if (!takes(command.name, field)) continue;
    const CLI::results_t& given = app.get_option("--" + field.name)->results();
    if (!given.empty()) invocation.flags.push_back({field.name, given.back()});
  }
  if (invocation.has("--config")) invocation.config = read_config(invocation.text("--config"));
  return invocation;
}

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "winding learns the topology of fields with autoencoders.\n\n"
      "Usage: winding COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    text +=
        "  " + command.name + std::string(10 - command.name.size(), ' ') + command.summary + '\n';
  }
  return text +
         "\nStart with `winding run --out DIR`. `winding COMMAND --help` lists a command's "
         "flags.\n";
}

}  // namespace

ParsedCommand parse_arguments(std::vector<std::string> arguments) {
  const std::vector<Command> commands = all_commands();
  if (arguments.empty()) return {.reply = overview(commands), .refusal = "name a command"};
  const std::string name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") return {.reply = overview(commands)};
  if (name == "--version") {
    return {.reply = "winding " + build_version() + " (" + build_commit() + ")\n"};
  }
  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    return {.reply = overview(commands),
            .refusal = "'" + name + "' is not a command" + suggestion(name, names)};
  }
  const Command& command = commands[static_cast<std::size_t>(found - names.begin())];

  CLI::App app(command.summary, "winding " + name);
  declare(app, command);
  std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back
  arguments.pop_back();
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return {.reply = app.help()};
  } catch (const CLI::ParseError& error) {
    further_inputs(app, command);  // a misspelt flag is the likelier cause
    throw InputError(std::string(error.what()) + "; see `winding " + name + " --help`");
  }
  return {command, collect(app, command)};
}

}  // namespace winding
