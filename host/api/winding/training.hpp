// Runs and sweeps: train networks, and score them beside their controls.
#pragma once

#include <map>
#include <optional>

#include "winding/models.hpp"

#pragma GCC visibility push(default)
namespace winding {

// The share of the test fields whose charge was read rightly, with Wilson's 95% interval.
struct Accuracy {
  double share = 0;
  double low = 0;
  double high = 0;
};

// The maps have the keys of results.json, and are empty where a run has no such scores.
struct Results {
  std::string engine;
  std::int64_t parameters = 0;
  std::int64_t test_samples = 0;
  double test_loss = 0;                    // NaN with no test set
  std::optional<Accuracy> accuracy;        // of the model that predicts; none without labels
  std::map<std::string, Accuracy> probes;  // by the number of filters read
  std::map<std::string, Accuracy> controls;
  std::map<std::string, Accuracy> shortcuts;
  std::map<std::string, Accuracy> smoothers;  // each at its best number of steps
  std::map<std::string, double> training_seconds;
};

// What the program prints for a run or a sweep.
struct Summary {
  std::string text;
  std::string json;                    // for a run, all of results.json
  std::optional<std::string> failure;  // what is wrong although there is something to show
};

struct Run {
  Results results;
  TrainedModel model;
  Summary summary;
};

// What a run reads and writes, beside its settings.
struct Storage {
  std::optional<ArrayView> data = {};  // to train on, in place of the setting `data`
  // For checkpoints, the model and the report. With none, nothing is written.
  std::filesystem::path folder = {};
  bool force = false;                              // overwrites an earlier run or sweep there
  std::vector<std::filesystem::path> spared = {};  // files that must not be replaced even so
};

// `command` is one of the program's: "run", "train", "discover" or "denoise".
Run start(const std::string& command, const Options& options = {}, const Storage& storage = {},
          const Callbacks& callbacks = {});

// Carries on the run in the folder, or reads it if it has finished. `changes` may name machine and
// probe settings, the data's new path, and more epochs. A run on an array needs it again.
Run resume(const Storage& storage, const Options& changes = {}, const Callbacks& callbacks = {});

// Trains the probes anew on the folder's autoencoder.
Run probe(const Storage& storage, const Options& changes = {}, const Callbacks& callbacks = {});

// One run for each combination of the lists in a TOML file, which beats `defaults` and gives way to
// `changes`. A sweep in the folder is carried on. Under mpirun or srun it takes this rank's share.
Summary sweep(const std::filesystem::path& file, const Storage& storage,
              const Options& changes = {}, const Options& defaults = {},
              const Callbacks& callbacks = {});

// resume() or sweep(), by what the folder holds.
std::variant<Run, Summary> carry_on(const Storage& storage, const Options& changes = {},
                                    const Callbacks& callbacks = {});

// Writes report.html and the figures of a run or a sweep again.
Summary report(const std::filesystem::path& folder);

}  // namespace winding
#pragma GCC visibility pop
