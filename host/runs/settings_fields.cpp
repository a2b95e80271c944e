// The list of settings, from which the flags, the help, the TOML keys and the limits all come.
#include <algorithm>
#include <array>
#include "host/methods/method.hpp"
#include "host/runs/settings.hpp"
#include "host/runs/settings_file.hpp"

namespace winding {

namespace {

std::vector<SettingField> shared_fields() {
  using S = Settings;
  using namespace group;
  std::vector<std::string> kinds = kind_names();
  kinds.insert(kinds.begin(), "auto");
  // clang-format off
  return {
    {"preset", general, &S::preset, "The settings to start from", 0, 0, preset_names()},
    {"seed", general, &S::seed, "Of the data, the weights, the shuffles and dropout", 0, 0x1p63},

    {"engine", machine, &S::engine, "What computes; auto takes the fastest that works here", 0, 0,
     {"auto", "cpu", "cudnn", "fused", "reference"}},
    {"threads", machine, &S::threads, "CPU threads", 1, 1024},
    {"device", machine, &S::device, "The GPU's number among the visible ones", 0, 1023},
    {"checkpoint-seconds", machine, &S::checkpoint_seconds,
     "Seconds between checkpoints; 0 saves at every chance", 0, 1e9},

    {"per-pattern", data, &S::per_pattern, "Rings of each sign pattern, in each set", 1, 1e9},
    {"sites", data, &S::sites, "Sites on a ring", 2, 1 << 20},
    {"max-segments", data, &S::max_segments, "The most segments, and the largest charge", 0, 20},
    {"noise", data, &S::noise,
     "The width of the noise: turns on a ring, radians on a link, or of each real component, "
     "where it is 0.5 for o3 and 0.28 for cpn by default", 0, 100},
    {"field", data, &S::field, "The kind of field; auto makes rings, and reads what a file holds", 0,
     0, kinds},
    {"side", data, &S::side, "Sites along a two-dimensional field", kSmallestSide, 4096},
    {"count", data, &S::count, "Two-dimensional fields in a set", 1, 1e9},
    {"components", data, &S::components, "The N of CP^(N-1)", 2, 32},
    {"texture", data, &S::texture, "Up to four skyrmions, or a dense lattice of them", 0, 0,
     {"sparse", "dense"}},

    {"as", input, &S::as, "What a site's numbers are; polar is a magnitude and an angle", 0, 0,
     {"auto", "angle", "pair", "polar", "vector"}},
    {"unit", input, &S::unit, "Of angles", 0, 0, {"auto", "rad", "deg", "turn", "pi"}},
    {"boundary", input, &S::boundary, "Whether the last site joins the first", 0, 0,
     {"auto", "periodic", "open"}},
    {"columns", input, &S::columns,
     "A table's columns, by name or by number from 1: 2,3; or a Touchstone parameter: S21"},
    {"ring-per", input, &S::ring_per, "How a table holds many rings of angles", 0, 0,
     {"auto", "row", "column"}},
    {"array", input, &S::array,
     "The array to read from a .npz file, two as RE,IM, or three as a vector"},
    {"shape", input, &S::shape, "Reshape what was read, in C order: 100,2,128; one size may be -1"},
    {"axes", input, &S::axes,
     "An array's axes in the order stored, from n (fields), z, y, x and c (components): x,y,z,c"},
    {"component-axis", input, &S::component_axis, "Of o3 fields, where both ends of a shape are 3",
     0, 0, {"auto", "first", "last"}},

    {"method", smoothing, &S::method, "How to smooth", 0, 0, {"cooling", "flow", "smear", "model"}},
    {"steps", smoothing, &S::steps, "Steps of that method", 0, 1e6},
    {"step-size", smoothing, &S::step_size,
     "The flow time of a step of flow or smearing; 0 takes 0.125, or on a ring 0.25", 0, 0.25},

    {"epochs", training, &S::epochs, "Passes over the training set", 0, 1e6},
    {"batch", training, &S::batch, "Samples in a step", 1, 1e9},
    {"lr", training, &S::lr, "The learning rate; for one-cycle, its peak", 0, 1e38},
    {"optimizer", training, &S::optimizer, "The update rule", 0, 0, {"adam", "sgd"}},
    {"schedule", training, &S::schedule, "How the rate changes", 0, 0, {"constant", "one-cycle"}},
    {"eval-every", training, &S::eval_every, "Epochs between test losses", 1, 1e9},
    {"data", training, &S::data, "Train on this file or folder, and not on generated rings", 0, 0,
     {}, SettingField::Kind::path},
    {"holdout", training, &S::holdout, "The share of its rings kept for testing", 0, 0.99},
    {"init", training, &S::init, "Start from the weights of this model.npz or run folder", 0, 0, {},
     SettingField::Kind::path},
    {"augment", training, &S::augment, "Give each training ring a random global phase and shift"},
    {"fresh", training, &S::fresh, "Draw new rings for every step, and store none"},
    {"kept-per-pattern", training, &S::kept_per_pattern,
     "With fresh, the most rings of each pattern kept for testing and for the probes", 1, 1e9},
    {"profile-steps", training, &S::profile_steps,
     "For a profiler: stop each network after this many steps; 0 trains in full", 0, 1e15},

    {"no-controls", probe, &S::no_controls, "Leave out the controls"},

  };
  // clang-format on
}

// The order is that of the help, and of the parts of the name of a sweep's member.
std::vector<SettingField> all_fields() {
  using namespace group;
  std::vector<SettingField> all;
  for (const LearningMethod* method : all_methods()) {
    std::ranges::move(method->settings(), std::back_inserter(all));
  }
  std::ranges::move(shared_fields(), std::back_inserter(all));
  constexpr std::array kOrder{general, machine, data, input, smoothing, model, training, probe};
  std::ranges::stable_sort(
      all, {}, [&](const SettingField& field) { return std::ranges::find(kOrder, field.group); });
  return all;
}

}  // namespace

const std::vector<SettingField>& setting_fields() {
  static const std::vector<SettingField> fields = all_fields();
  return fields;
}

}  // namespace winding
