// The files of a run folder, and the lock that keeps a second process out of it.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "host/io/json.hpp"
#include "host/runs/ownership.hpp"
#include "host/runs/settings.hpp"
#include "winding/errors.hpp"

namespace winding {

struct EpochRecord {
  double train_loss = NAN;  // the mean over the epoch's samples, with dropout on
  double test_loss = NAN;   // NaN where it was not measured
  double seconds = 0;
};

struct RunFolder {
  fs::path path;

  [[nodiscard]] fs::path config() const { return path / "config.toml"; }
  [[nodiscard]] fs::path metrics() const { return path / "metrics.jsonl"; }
  [[nodiscard]] fs::path model() const { return path / "model.npz"; }
  [[nodiscard]] fs::path checkpoint() const { return path / "checkpoint.npz"; }
  // Written last, so it marks a finished run.
  [[nodiscard]] fs::path results() const { return path / "results.json"; }
  // The rings, feature maps and counts that the figures show.
  [[nodiscard]] fs::path analysis() const { return path / "analysis.json"; }
  [[nodiscard]] fs::path page() const { return path / "report.html"; }
  [[nodiscard]] fs::path figures() const { return path / "figures"; }
  // Every file that a run writes, the figures aside, in the order in which to remove them.
  [[nodiscard]] Paths files() const {
    return {results(), page(), analysis(), checkpoint(), model(), metrics(), config()};
  }
  // What a report here may change: the page, winding's figures, and the two folders themselves.
  [[nodiscard]] Paths report_outputs() const;
  // Those and the files.
  [[nodiscard]] Paths outputs() const;

  [[nodiscard]] bool holds_a_run() const;
  // Such as "winding resume 'my run'".
  [[nodiscard]] std::string command_line(const std::string& command) const;

  // The readers throw InputError.
  [[nodiscard]] Settings read_config() const;
  [[nodiscard]] std::vector<EpochRecord> read_metrics() const;
  [[nodiscard]] Json read_results() const;
  [[nodiscard]] Json read_analysis() const;
  // Of the data that the run has trained on, or empty.
  [[nodiscard]] std::string read_data_checksum() const;
  // Leaves alone a config.toml that the user wrote.
  void write_config(const Settings& settings) const;
  void write_results(Json json) const;
  void write_analysis(Json json) const;
};

// The settings of a config.toml, with its `command`.
Settings settings_from_toml(const std::string& text, const std::string& source);

// A line of metrics.jsonl, with its line end. Epochs count from 1.
std::string metrics_line(std::size_t epoch, const EpochRecord& record);

// The kernel releases it when the process ends, however that comes about.
class FolderLock {
 public:
  // Throws FolderInUse, or RunError if the folder cannot be written.
  explicit FolderLock(const fs::path& folder, const std::string& file = ".lock");
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
  fs::path link_;  // in its place, where the file system has no locks
};

// Another process holds the lock.
struct FolderInUse : RunError {
  using RunError::RunError;
};

}  // namespace winding
