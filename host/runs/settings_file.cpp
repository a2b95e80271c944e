#include "host/runs/settings_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kFormatVersion = 2;  // which adds `written-in`; a file without it states 1

const std::map<std::string, std::string>& presets() {
  static const std::map<std::string, std::string> texts{
#include "presets.inc"
  };
  return texts;
}

std::string place_of(const toml::node& node, const std::string& source) {
  return fmt::format("{}, line {}", source, node.source().begin.line);
}

Assignment assignment_of(const SettingField& field, const toml::node& node,
                         const std::string& source) {
  const std::string origin = place_of(node, source);
  if (const auto* truth = node.as_boolean()) return {&field, truth->get(), origin};
  if (const auto* whole = node.as_integer()) return {&field, whole->get(), origin};
  if (const auto* real = node.as_floating_point()) return {&field, real->get(), origin};
  if (const auto* text = node.as_string()) return {&field, text->get(), origin};
  throw InputError(
      fmt::format("{}: {} must be a number, text in quotes, true or false", origin, field.name));
}

// `columns = [2, 3]` and `shape = [64, 32, 3]` are one value each, as after the flag.
std::optional<std::string> joined_numbers(const SettingField& field, const toml::node& node) {
  if (field.name != "columns" && field.name != "shape") return std::nullopt;
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (!node.is_array() || !node.is_homogeneous(toml::node_type::integer)) return std::nullopt;
  std::vector<std::int64_t> numbers;
  for (const toml::node& item : *node.as_array()) numbers.push_back(item.as_integer()->get());
  return fmt::to_string(fmt::join(numbers, ","));
}

toml::table parse_table(std::string_view text, const std::string& source) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(source + " is UTF-16, and TOML must be UTF-8: save it as UTF-8");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(fmt::format("{}, line {}: not valid TOML: {}", source,
                                 error.source().begin.line, error.description()));
  }
}

std::string toml_text(const SettingValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    std::ostringstream out;
    out << toml::toml_formatter(toml::value<std::string>(*text),
                                toml::format_flags::allow_unicode_strings);
    return out.str();
  }
  const std::string text = to_text(value);
  const bool needs_point = std::holds_alternative<double>(value) &&
                           text.find_first_not_of("-0123456789") == std::string::npos;
  return needs_point ? text + ".0" : text;
}

bool is_utf8(const std::string& text) {
  try {
    return toml::parse("text = " + toml_text(text))["text"].value<std::string>() == text;
  } catch (const toml::parse_error&) {
    return false;
  }
}

std::vector<std::string*> paths_in(SettingsFile& file) {
  std::vector<std::string*> paths;
  const auto add = [&](Assignment& given) {
    auto* path = std::get_if<std::string>(&given.value);
    if (given.field->kind == SettingField::Kind::path && path && !path->empty() &&
        *path != kArrayData) {
      paths.push_back(path);
    }
  };
  std::ranges::for_each(file.values, add);
  for (Assignments& list : file.lists) std::ranges::for_each(list, add);
  return paths;
}

}  // namespace

SettingsFile parse_settings(std::string_view text, const std::string& source) {
  const toml::table table = parse_table(text, source);
  check_format_version(table["format-version"].value_or(kFormatVersion), kFormatVersion, source);

  SettingsFile file{.command = table["command"].value_or(std::string()),
                    .written_in = table["written-in"].value_or(std::string())};
  std::map<const SettingField*, const toml::node*> nodes;
  for (const auto& [name, node] : table) {
    const std::string key(name.str());
    if (key == "format-version" || key == "command" || key == "written-in") continue;
    const std::string origin = place_of(node, source);
    if (node.is_table()) {
      throw InputError(
          fmt::format("{}: settings have no sections; remove '{}' and keep its keys", origin, key));
    }
    const SettingField& field = find_setting(key, origin);
    if (!nodes.emplace(&field, &node).second) {
      throw InputError(fmt::format("{}: {} is set twice", origin, field.name));
    }
  }
  for (const auto& [field, node] : nodes) {
    // A run records the default GPU too, and that must not keep a sweep off the others.
    if (!file.command.empty() && field->name == "device" &&
        node->value_exact<std::int64_t>() == Settings{}.device) {
      continue;
    }
    if (const auto joined = joined_numbers(*field, *node)) {
      file.values.push_back({field, *joined, place_of(*node, source)});
      continue;
    }
    const toml::array* list = node->as_array();
    if (list == nullptr) {
      file.values.push_back(assignment_of(*field, *node, source));
      continue;
    }
    if (list->empty()) {
      throw InputError(
          fmt::format("{}: the list for {} is empty", place_of(*node, source), field->name));
    }
    Assignments& values = file.lists.emplace_back();
    for (const toml::node& item : *list) values.push_back(assignment_of(*field, item, source));
  }
  return file;
}

SettingsFile parse_single_settings(std::string_view text, const std::string& source) {
  SettingsFile file = parse_settings(text, source);
  if (!file.lists.empty()) {
    const Assignment& first = file.lists.front().front();
    throw InputError(fmt::format("{}: {} is a list, which only `winding sweep` takes", first.origin,
                                 first.field->name));
  }
  return file;
}

void follow_move(SettingsFile& file, const fs::path& folder) {
  std::error_code missing;
  const fs::path now = fs::canonical(folder, missing);
  if (file.written_in.empty() || file.written_in == now) return;
  for (std::string* path : paths_in(file)) {
    const fs::path old = *path;
    const fs::path direct = fs::weakly_canonical(old.parent_path(), missing) / old.filename();
    const fs::path step = direct.lexically_relative(file.written_in);
    const fs::path moved = (now / step).lexically_normal();
    if (!step.empty() && fs::exists(moved, missing)) *path = moved;
  }
}

void require_storable(const Settings& settings) {
  for (const auto& [field, value, origin] : assignments_of(settings)) {
    if (!std::holds_alternative<std::string>(value) || is_utf8(to_text(value))) continue;
    throw InputError(fmt::format(
        "--{} '{}' is not valid UTF-8, so config.toml could not record it; rename it{}",
        field->name, to_text(value),
        field->kind == SettingField::Kind::path ? ", or give the full path of a link to it" : ""));
  }
}

std::string to_toml(const SettingsFile& file) {
  std::string text =
      fmt::format("format-version = {}\n", file.written_in.empty() ? 1 : kFormatVersion);
  if (!file.command.empty()) text += fmt::format("command = {}\n", toml_text(file.command));
  if (!file.written_in.empty())
    text += fmt::format("written-in = {}\n", toml_text(file.written_in));
  const SettingField* last = nullptr;
  for (const Assignment& given : file.values) {
    if (last == nullptr || last->group != given.field->group) {
      text += fmt::format("\n# {}\n", given.field->group);
    }
    last = given.field;
    text += fmt::format("{} = {}\n", given.field->name, toml_text(given.value));
  }
  if (!file.lists.empty()) text += "\n# Swept\n";
  for (const Assignments& list : file.lists) {
    std::vector<std::string> items;
    for (const Assignment& given : list) items.push_back(toml_text(given.value));
    text += fmt::format("{} = [{}]\n", list.front().field->name, fmt::join(items, ", "));
  }
  return text;
}

std::string to_toml(SettingsFile file, const fs::path& folder) {
  const std::string place = fs::canonical(folder);
  file.written_in = !paths_in(file).empty() && is_utf8(place) ? place : "";
  return to_toml(file);
}

std::string to_toml(const Settings& settings) {
  return to_toml(SettingsFile{settings.command, assignments_of(settings)});
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& [name, text] : presets()) names.push_back(name);
  return names;
}

Assignments preset_assignments(const std::string& name) {
  // Parsing one takes longer than all the rest of a call on one ring.
  static const auto parsed = [] {
    std::map<std::string, Assignments> all;
    for (const auto& [preset, text] : presets()) {
      all[preset] = parse_single_settings(text, "preset " + preset).values;
    }
    return all;
  }();
  return parsed.at(name);
}

}  // namespace winding
