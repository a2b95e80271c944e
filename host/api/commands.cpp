#include "host/api/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/methods/method.hpp"
#include "host/runs/runs.hpp"
#include "host/runs/settings_file.hpp"

namespace winding {
namespace {

// Beyond the groups `general` and `machine`, which all commands take.
struct Taken {
  std::vector<Group> groups;
  std::vector<std::string> single_settings;
  Options defaults;
};

std::map<std::string, Taken> all_taken() {
  std::map<std::string, Taken> all{{"generate", {{group::data}}},
                                   {"charge", {{group::input}, {"field"}}},
                                   {"smooth", {{group::input, group::smoothing}, {"field"}}},
                                   {"encode", {{group::input}, {"field"}}},
                                   {"predict", {{group::input}, {"field"}}},
                                   {"probe", {{group::probe}, {"data"}}},
                                   {"resume", {{group::probe}, {"epochs", "data"}}},
                                   {"bench", {{group::model}}}};
  for (const LearningMethod* method : all_methods()) {
    for (TrainingCommand& offered : method->commands()) {
      offered.groups.insert(offered.groups.end(), {group::data, group::input});
      all[offered.name] = {offered.groups,
                           {"epochs", "batch", "lr", "optimizer", "schedule", "eval-every", "data",
                            "holdout", "init", "profile-steps", "no-controls"},
                           command_defaults(offered.name)};
    }
  }
  all["sweep"] = {all.at("run").groups};
  return all;
}

const Taken& taken_by(const std::string& command) {
  static const std::map<std::string, Taken> all = all_taken();
  static const Taken no_more;
  const auto found = all.find(command);
  return found == all.end() ? no_more : found->second;
}

std::string keyword_of(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

bool takes(const std::string& command, const SettingField& field) {
  const Taken& taken = taken_by(command);
  return field.group == group::general || field.group == group::machine ||
         std::ranges::count(taken.groups, field.group) > 0 ||
         std::ranges::count(taken.single_settings, field.name) > 0;
}

Settings default_settings(const std::string& command) {
  return resolve_settings(assignments_of(taken_by(command).defaults));
}

Options read_config(const fs::path& file) {
  Options all;
  for (const Assignment& one :
       parse_single_settings(read_file(file, kLongestSettingsFile), file).values) {
    all.push_back({one.field->name, one.value, one.origin});
  }
  return all;
}

void require_taken(const std::string& command, const Options& flags) {
  for (const Setting& flag : flags) {
    if (takes(command, find_setting(flag.name, command))) continue;
    throw InputError(command + " does not take '" + flag.name + "'");
  }
}

std::string settings_help(const std::string& command) {
  const Settings defaults = default_settings(command);
  std::string text;
  for (const SettingField& field : setting_fields()) {
    if (!takes(command, field)) continue;
    const std::string value = to_text(field.value_in(defaults));
    text += keyword_of(field.name) + ": " + field.help;
    if (!field.choices.empty()) text += fmt::format(" ({})", fmt::join(field.choices, ", "));
    text += value.empty() ? "\n" : " [" + value + "]\n";
  }
  return text;
}

}  // namespace winding
