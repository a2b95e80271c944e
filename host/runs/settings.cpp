// Turns assignments into checked settings.
#include "host/runs/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>
#include <type_traits>

#include "host/runs/settings_file.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::int64_t kMostRings = std::int64_t{1} << 31;  // what Shuffle can order

[[noreturn]] void refuse(const Assignment& given, const std::string& wanted,
                         const std::string& hint = "") {
  throw InputError(fmt::format("{}{} must be {}, not '{}'{}",
                               given.origin.empty() ? "--" : given.origin + ": ", given.field->name,
                               wanted, to_text(given.value), hint));
}

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

void convert(const Assignment& given, bool& target) {
  const std::string text = to_text(given.value);
  if (text != "true" && text != "false") refuse(given, "true or false");
  target = text == "true";
}

void convert(const Assignment& given, double& target) {
  const SettingField& field = *given.field;
  target = parse<double>(to_text(given.value)).value_or(NAN);
  if (!(target >= field.lowest && target <= field.highest)) {
    refuse(given, fmt::format("a finite number from {} to {}", field.lowest, field.highest));
  }
}

template <std::signed_integral Integer>
void convert(const Assignment& given, Integer& target) {
  const SettingField& field = *given.field;
  const std::string text = to_text(given.value);
  std::optional<std::int64_t> whole = parse<std::int64_t>(text);
  const double real = parse<double>(text).value_or(NAN);
  if (!whole && std::abs(real) < 0x1p53 && real == std::floor(real)) {
    whole = static_cast<std::int64_t>(real);  // such as 1e3
  }
  if (!whole || real < field.lowest || real > field.highest) {
    const auto highest =
        field.highest < 0x1p63 ? static_cast<std::int64_t>(field.highest) : INT64_MAX;
    refuse(given, fmt::format("a whole number from {} to {}", field.lowest, highest));
  }
  target = static_cast<Integer>(*whole);
}

void convert(const Assignment& given, std::string& target) {
  const std::vector<std::string>& choices = given.field->choices;
  if (!std::holds_alternative<std::string>(given.value)) refuse(given, "text in quotes");
  target = to_text(given.value);
  if (given.field->kind == SettingField::Kind::path && !target.empty() && target != kArrayData) {
    target = std::filesystem::absolute(target).string();  // config.toml works from any folder
  }
  if (choices.empty()) return;
  target = plain_name(target);
  if (std::find(choices.begin(), choices.end(), target) == choices.end()) {
    refuse(given, fmt::format("one of {}", fmt::join(choices, ", ")), suggestion(target, choices));
  }
}

void assign_all(const Assignments& assignments, Settings& settings) {
  for (const Assignment& given : assignments) {
    std::visit([&](auto* place) { convert(given, *place); }, given.field->member.place(settings));
  }
}

void check_together(const Settings& settings) {
  if (settings.sites < fewest_sites(settings.max_segments)) {
    throw InputError(fmt::format(
        "{} sites are too few for {} segments: raise sites to at least {}, or lower max-segments",
        settings.sites, settings.max_segments, fewest_sites(settings.max_segments)));
  }
  const std::int64_t count = settings.rings(Split::train).count();
  if (count > kMostRings) {
    throw InputError(fmt::format(
        "per-pattern {} with max-segments {} makes {} rings, which is too large for memory and "
        "past the limit of {} in a set; for more, use fresh and more epochs",
        settings.per_pattern, settings.max_segments, count, kMostRings));
  }
}

}  // namespace

Recipe Settings::recipe(Split split) const {
  if (is_on_rings()) return rings(split);
  return {kind_named(field).value(),
          side,
          components,
          texture == "dense",
          count,
          static_cast<float>(noise),
          static_cast<std::uint64_t>(seed),
          split};
}

RingRecipe Settings::rings(Split split) const {
  return {
      sites, max_segments, per_pattern, static_cast<float>(noise), static_cast<std::uint64_t>(seed),
      split};
}

RingRecipe Settings::kept_rings(Split split) const {
  RingRecipe kept = rings(split);
  if (fresh) kept.per_pattern = std::min(per_pattern, kept_per_pattern);
  return kept;
}

Optimizer Settings::training_optimizer() const {
  return {optimizer == "sgd" ? Method::sgd : Method::adam,
          schedule == "one-cycle" ? Schedule::one_cycle : Schedule::constant, lr};
}

const SettingField& find_setting(const std::string& key, const std::string& origin) {
  const std::string name = plain_name(key);
  const auto found = std::ranges::find(setting_fields(), name, &SettingField::name);
  if (found != setting_fields().end()) return *found;
  std::vector<std::string> names;
  for (const SettingField& field : setting_fields()) names.push_back(field.name);
  throw InputError(fmt::format("{}: unknown setting '{}'{}", origin, key, suggestion(name, names)));
}

Settings resolve_settings(const Assignments& assignments) {
  Settings named;
  assign_all(assignments, named);

  Settings settings;
  settings.threads = usable_cores();
  settings.noise = facts_of(kind_named(named.field).value_or(FieldKind::ring)).usual_noise;
  assign_all(preset_assignments(settings.preset), settings);
  const bool is_usual = named.preset == settings.preset;
  assign_all(preset_assignments(is_usual && !named.is_on_rings() ? "denoise" : named.preset),
             settings);
  assign_all(assignments, settings);
  check_together(settings);
  return settings;
}

Assignments assignments_of(const Options& options) {
  Assignments all;
  for (const auto& [name, value, origin] : options) {
    all.push_back({&find_setting(name, origin.empty() ? "options" : origin), value, origin});
  }
  return all;
}

Assignments assignments_of(const Settings& settings) {
  Assignments all;
  for (const SettingField& field : setting_fields())
    all.push_back({&field, field.value_in(settings)});
  return all;
}

std::vector<const SettingField*> differences(const Settings& first, const Settings& second) {
  std::vector<const SettingField*> changed;
  for (const SettingField& field : setting_fields()) {
    if (field.group == group::machine || field.name == "preset") continue;
    if (field.value_in(first) != field.value_in(second)) changed.push_back(&field);
  }
  return changed;
}

std::string to_text(const SettingValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

}  // namespace winding
