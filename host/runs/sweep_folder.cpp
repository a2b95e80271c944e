#include "host/runs/sweep_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/io/model_file.hpp"

namespace winding {
namespace {

constexpr double kMostMembers = 10'000;
const std::string kFailureMark = "winding: ";

std::vector<fs::path> starting_models(const SettingsFile& file) {
  Assignments all = file.values;
  for (const Assignments& list : file.lists) all.insert(all.end(), list.begin(), list.end());
  std::vector<fs::path> models;
  for (const Assignment& given : all) {
    if (given.field->name == std::string_view("init"))
      models.push_back(model_path(to_text(given.value)));
  }
  return models;
}

// Unlike data, a starting model has no checksum that could tell which of two is meant.
void require_one_of_each(const std::vector<fs::path>& recorded,
                         const std::vector<fs::path>& moved) {
  for (std::size_t i = 0; i < recorded.size(); ++i) {
    if (recorded[i] == moved[i] || !fs::exists(recorded[i]) || !fs::exists(moved[i])) continue;
    if (read_file(recorded[i]) == read_file(moved[i])) continue;
    throw InputError(
        fmt::format("the sweep has moved, and its `init` could be {} or {}, which differ; move the "
                    "wrong one away",
                    recorded[i].string(), moved[i].string()));
  }
}

// Leaves one entry for each setting.
void merge(SettingsFile& file, const Assignments& base, const Assignments& changes) {
  std::map<const SettingField*, Assignment> values;
  for (const Assignment& given : base) values[given.field] = given;
  for (const Assignments& list : file.lists) values.erase(list[0].field);
  for (const Assignment& given : file.values) values[given.field] = given;
  for (const Assignment& given : changes) values[given.field] = given;
  std::erase_if(file.lists,
                [&](const Assignments& list) { return values.contains(list[0].field); });
  file.values.clear();
  for (const auto& [field, given] : values) file.values.push_back(given);
}

SweepMember member_at(std::size_t number, const SettingsFile& file, const fs::path& folder) {
  Assignments all = file.values;
  std::vector<std::size_t> places(file.lists.size());
  for (std::size_t axis = places.size(); axis-- > 0;) {
    places[axis] = number % file.lists[axis].size();
    number /= file.lists[axis].size();
    all.push_back(file.lists[axis][places[axis]]);
  }
  Settings settings = resolve_settings(all);
  settings.command = "run";
  std::vector<std::string> parts;
  for (const std::size_t place : places) {
    const SettingField& field = *file.lists[parts.size()].front().field;
    const SettingValue value = field.value_in(settings);
    // Free text may hold a slash, so it is named by its place in the list.
    const bool is_free_text = std::holds_alternative<std::string>(value) && field.choices.empty();
    parts.push_back(field.name + "=" + (is_free_text ? std::to_string(place + 1) : to_text(value)));
  }
  const std::string name = parts.empty() ? "run" : fmt::to_string(fmt::join(parts, ","));
  return {name, {folder / name}, settings};
}

// Gives each value its setting's own type, and makes paths absolute.
void normalise(Sweep& sweep) {
  for (Assignment& given : sweep.file.values) {
    given.value = given.field->value_in(sweep.members.front().settings);
  }
  std::size_t stride = sweep.members.size();
  for (Assignments& list : sweep.file.lists) {
    stride /= list.size();
    std::set<SettingValue> seen;
    for (Assignment& given : list) {
      given.value = given.field->value_in(sweep.members[seen.size() * stride].settings);
      if (seen.insert(given.value).second) continue;
      throw InputError(fmt::format("{}: the list for {} holds {} twice", given.origin,
                                   given.field->name, to_text(given.value)));
    }
  }
}

}  // namespace

std::optional<std::string> SweepMember::failure() const {
  try {
    std::string text = read_file(failure_file());
    if (text.starts_with(kFailureMark)) text.erase(0, kFailureMark.size());
    return text.substr(0, text.find_last_not_of('\n') + 1);
  } catch (const InputError&) {  // there is none, or its rank has just removed it
    return std::nullopt;
  }
}

void SweepMember::write_failure(const std::string& cause) const {
  write_file(failure_file(), kFailureMark + cause + "\n");
}

std::optional<std::string> SweepMember::mismatch() const {
  if (!fs::exists(folder.config())) return std::nullopt;
  Settings stored = folder.read_config();
  if (!stored.data.empty() && !settings.data.empty()) stored.data = settings.data;
  std::error_code missing;
  if (fs::equivalent(stored.init, settings.init, missing)) stored.init = settings.init;
  const std::vector<const SettingField*> changed = differences(stored, settings);
  if (changed.empty()) return std::nullopt;
  return fmt::format("{} = {}, not {}", changed[0]->name, to_text(changed[0]->value_in(stored)),
                     to_text(changed[0]->value_in(settings)));
}

Sweep Sweep::at(const fs::path& folder) const {
  Sweep sweep = *this;
  sweep.path = folder;
  for (SweepMember& member : sweep.members) member.folder.path = folder / member.name;
  return sweep;
}

bool Sweep::sweeps(const std::string& name) const {
  return std::ranges::any_of(file.lists, [&](auto& list) { return list[0].field->name == name; });
}

bool Sweep::sets(const std::string& name) const {
  return sweeps(name) ||
         std::ranges::any_of(file.values, [&](auto& one) { return one.field->name == name; });
}

Sweep read_sweep(const fs::path& toml, const fs::path& folder, const Assignments& base,
                 const Assignments& changes) {
  Sweep sweep{folder, parse_settings(read_file(toml, kLongestSettingsFile), toml)};
  if (!sweep.file.command.empty() && sweep.file.command != "run") {
    throw InputError(fmt::format(
        "{} holds the settings of `winding {}`, and a sweep's members are each a `winding run`; "
        "remove its line `command` if you want that",
        toml.string(), sweep.file.command));
  }
  sweep.file.command.clear();
  if (toml == Sweep::config_in(folder)) {
    const std::vector<fs::path> recorded = starting_models(sweep.file);
    follow_move(sweep.file, folder);
    require_one_of_each(recorded, starting_models(sweep.file));
  }
  merge(sweep.file, base, changes);
  double count = 1;
  for (const Assignments& list : sweep.file.lists) count *= static_cast<double>(list.size());
  if (count > kMostMembers) {
    throw InputError(
        fmt::format("{} spans {} runs; the limit is {}", toml.string(), count, kMostMembers));
  }
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    sweep.members.push_back(member_at(i, sweep.file, folder));
  }
  normalise(sweep);
  return sweep;
}

}  // namespace winding
