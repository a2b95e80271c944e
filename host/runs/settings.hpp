// Every setting of a run, and the one list that gives each its name, help and limits.
#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <variant>
#include <vector>

#include "host/nn/engine.hpp"
#include "host/nn/models.hpp"
#include "winding/arrays.hpp"
#include "winding/options.hpp"

namespace winding {

// What the file of --data holds.
struct DataFacts {
  int sites = 0;
  std::int64_t train_count = 0;
  std::int64_t test_count = 0;
  bool has_labels = false;
  int largest_charge = 0;  // in size
  std::string checksum;
  Lattice lattice;               // this and the next are for the denoiser
  std::int64_t train_sites = 0;  // the training set's share of the cells that are not empty

  bool operator==(const DataFacts&) const = default;
};

// As `data`, it stands for Settings::array_data.
inline constexpr std::string_view kArrayData = "(array)";

// To add a setting, add a member here and a line in settings_fields.cpp, or do both in a method's
// folder. Members with no value get theirs from data/presets/quick.toml, under every other preset.
struct Settings {
  std::string command;  // the one that `resume` carries on; in a run folder's config.toml only
  std::optional<DataFacts> data_facts;  // no setting: read from `data` as a run starts or resumes

  std::optional<ArrayView> array_data;        // no setting
  std::map<std::type_index, std::any> parts;  // the methods' own structs of settings

  std::string preset = "quick";
  std::int64_t seed = 0;

  std::string engine = "auto";
  int threads = 1;  // resolve_settings starts from usable_cores()
  int device = 0;
  double checkpoint_seconds = 30;

  std::int64_t per_pattern = RingRecipe{}.per_pattern;
  int sites = RingRecipe{}.sites;
  int max_segments = RingRecipe{}.max_segments;
  double noise = 0.1;
  std::string field = "auto";
  int side = Recipe{}.side;
  std::int64_t count = Recipe{}.count;
  int components = Recipe{}.components;
  std::string texture = "sparse";

  std::string as = "auto";
  std::string unit = "auto";
  std::string boundary = "auto";
  std::string columns;
  std::string ring_per = "auto";
  std::string array;
  std::string shape;
  std::string axes;
  std::string component_axis = "auto";

  std::string method = "flow";
  int steps = 1;
  double step_size = 0;

  int epochs = 0;
  int batch = 0;
  double lr = 0;
  std::string optimizer;
  std::string schedule;
  int eval_every = 0;
  std::string data;
  double holdout = 0.1;
  std::string init;
  bool augment = false;
  bool fresh = false;
  std::int64_t kept_per_pattern = RingRecipe{}.per_pattern;
  std::int64_t profile_steps = 0;

  bool no_controls = false;

  template <class Part>
  [[nodiscard]] const Part& part() const {
    if constexpr (std::is_same_v<Part, Settings>)
      return *this;
    else {
      static const Part defaults;
      const auto found = parts.find(typeid(Part));
      return found == parts.end() ? defaults : std::any_cast<const Part&>(found->second);
    }
  }
  template <class Part>
  Part& part() {
    if constexpr (std::is_same_v<Part, Settings>)
      return *this;
    else
      return std::any_cast<Part&>(parts.try_emplace(typeid(Part), Part{}).first->second);
  }

  void use_array(const std::optional<ArrayView>& given) {
    array_data = given;
    if (given) data = kArrayData;
  }
  [[nodiscard]] Input data_input() const { return array_data ? Input(*array_data) : Input(data); }

  // These four are the file's where there is one, and the generator's otherwise.
  [[nodiscard]] int ring_sites() const { return data_facts ? data_facts->sites : sites; }
  [[nodiscard]] int largest_charge() const {
    return data_facts ? std::max(data_facts->largest_charge, 1) : max_segments;
  }
  [[nodiscard]] std::int64_t epoch_rings() const {
    return data_facts ? data_facts->train_count : rings(Split::train).count();
  }
  // Of the larger of the two sets in memory.
  [[nodiscard]] std::int64_t stored_rings() const {
    return data_facts ? std::max(data_facts->train_count, data_facts->test_count)
                      : kept_rings(Split::train).count();
  }

  // Whether `field` leaves the fields rings: `auto` generates those, and reads what a file holds.
  [[nodiscard]] bool is_on_rings() const { return field == "auto" || field == "ring"; }
  // Of the fields that are generated.
  [[nodiscard]] Recipe recipe(Split split) const;
  [[nodiscard]] RingRecipe rings(Split split) const;
  // The rings that a run holds in memory: fewer than rings() where training draws fresh ones.
  [[nodiscard]] RingRecipe kept_rings(Split split) const;
  // What `augment` does to every training ring.
  [[nodiscard]] Deformation augmentation() const { return {augment, augment}; }
  // The training loop fills in total_steps.
  [[nodiscard]] Optimizer training_optimizer() const;
  [[nodiscard]] EngineOptions engine_options() const { return {threads, device}; }
};

// Settings come in groups, known by their titles, and a command offers those that it names.
using Group = std::string_view;
namespace group {
inline constexpr Group general = "General";
inline constexpr Group machine = "Machine";  // these change no result but for an engine's rounding
inline constexpr Group data = "Data";
inline constexpr Group input = "Reading a file";
inline constexpr Group smoothing = "Smoothing";
inline constexpr Group model = "Model";
inline constexpr Group training = "Training";
inline constexpr Group probe = "Probe";  // these leave a run's main phase as it is
}  // namespace group

struct SettingField {
  enum class Kind { plain, path };

  // Of Settings, or of one of its parts.
  struct Member {
    using Place = std::variant<bool*, int*, std::int64_t*, double*, std::string*>;

    template <class Part, class Value>
    Member(Value Part::*member)
        : value([=](const Settings& all) { return SettingValue(all.part<Part>().*member); }),
          place([=](Settings& all) { return Place(&(all.part<Part>().*member)); }) {}

    std::function<SettingValue(const Settings&)> value;
    std::function<Place(Settings&)> place;
  };

  std::string name;  // the flag, less its dashes, and the TOML key
  Group group;
  Member member;
  std::string help;
  double lowest = 0;  // a number's limits, both allowed
  double highest = 0;
  std::vector<std::string> choices;  // a word's; empty allows any text
  Kind kind = Kind::plain;

  [[nodiscard]] SettingValue value_in(const Settings& settings) const {
    return member.value(settings);
  }
};

const std::vector<SettingField>& setting_fields();

// Takes underscores for dashes. Throws InputError, with the nearest name, for an unknown key.
const SettingField& find_setting(const std::string& key, const std::string& origin);

// One value for one setting. Text stands for a number where the setting wants one.
struct Assignment {
  const SettingField* field = nullptr;
  SettingValue value;
  std::string origin;  // opens a message about it: "run.toml, line 3", or empty for a flag
};
using Assignments = std::vector<Assignment>;

// The preset that the assignments name, then each of them in order. Throws InputError for a value
// out of range or for settings that do not fit together.
Settings resolve_settings(const Assignments& assignments);

// Throws InputError for an unknown name.
Assignments assignments_of(const Options& options);

// One for every setting.
Assignments assignments_of(const Settings& settings);

// The settings whose values differ, `machine` settings and the preset's name aside.
std::vector<const SettingField*> differences(const Settings& first, const Settings& second);

// As a user would type it after a flag; numbers keep all their bits.
std::string to_text(const SettingValue& value);

}  // namespace winding
