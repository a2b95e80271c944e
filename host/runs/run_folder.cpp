#include "host/runs/run_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "host/report/run_report.hpp"
#include "host/runs/checkpoint.hpp"
#include "host/runs/settings_file.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

Json read_versioned(const fs::path& path) {
  Json json = Json::parse(read_file(path), path);
  check_format_version(json.at("format_version").integer(0, INT64_MAX), kResultsVersion, path);
  return json;
}

Settings settings_in(const SettingsFile& file) {
  Settings settings = resolve_settings(file.values);
  settings.command = file.command.empty() ? "run" : file.command;
  return settings;
}

// Makes a link to "HOST:PID", which is atomic on any file system. Returns the holder's, if there is
// one that may be alive.
std::string take_link(const fs::path& link) {
  utsname machine{};
  uname(&machine);
  const std::string here = machine.nodename + std::string(":");
  std::error_code none;
  const std::string last = fs::read_symlink(link, none);
  if (last.starts_with(here) && kill(std::atoi(&last[here.size()]), 0) != 0 && errno == ESRCH) {
    unlink(link.c_str());
  }
  if (symlink((here + std::to_string(getpid())).c_str(), link.c_str()) == 0) return "";
  return fs::read_symlink(link, none);
}

}  // namespace

Paths RunFolder::report_outputs() const {
  Paths all{page(), path, figures()};
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(figures(), missing)) {
    if (is_own(entry)) all.push_back(entry);
  }
  return all;
}

Paths RunFolder::outputs() const { return joined(files(), report_outputs()); }

bool RunFolder::holds_a_run() const { return std::ranges::any_of(files(), is_own); }

std::string RunFolder::command_line(const std::string& command) const {
  const std::string name = with_folder_names(path);
  return "winding " + command + " " + shell_word(name.starts_with('-') ? "./" + name : name);
}

Settings RunFolder::read_config() const {
  SettingsFile file = parse_single_settings(read_file(config(), kLongestSettingsFile), config());
  follow_move(file, path);
  return settings_in(file);
}

std::vector<EpochRecord> RunFolder::read_metrics() const {
  std::vector<EpochRecord> records;
  if (!fs::exists(metrics())) return records;
  std::istringstream lines(read_file(metrics()));
  // A last line with no line end is still being written.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    const Json json =
        Json::parse(line, fmt::format("{}, line {}", metrics().string(), records.size() + 1));
    records.push_back({json.at("train_loss").number(), json.at("test_loss").number(),
                       json.at("seconds").number()});
  }
  return records;
}

Json RunFolder::read_results() const { return read_versioned(results()); }

Json RunFolder::read_analysis() const { return read_versioned(analysis()); }

std::string RunFolder::read_data_checksum() const {
  if (is_own(results())) {
    const Json json = read_results();
    return json.has("data") ? json.at("data").at("checksum").text() : "";
  }
  try {
    return read_checkpoint(checkpoint()).data_checksum;
  } catch (const InputError&) {  // there is none, or resuming will report the damage
    return "";
  }
}

void RunFolder::write_config(const Settings& settings) const {
  if (is_foreign(config())) return;
  write_file(config(), to_toml({settings.command, assignments_of(settings)}, path));
}

void RunFolder::write_analysis(Json json) const {
  write_file(analysis(), json.set("format_version", kResultsVersion).dump() + "\n");
}

void RunFolder::write_results(Json json) const {
  write_file(results(), json.set("format_version", kResultsVersion).dump(2) + "\n");
}

Settings settings_from_toml(const std::string& text, const std::string& source) {
  return settings_in(parse_single_settings(text, source));
}

std::string metrics_line(std::size_t epoch, const EpochRecord& record) {
  const Json line = Json::object({{"epoch", epoch},
                                  {"train_loss", record.train_loss},
                                  {"test_loss", record.test_loss},
                                  {"seconds", record.seconds}});
  return line.dump() + "\n";
}

FolderLock::FolderLock(const fs::path& folder, const std::string& file)
    : descriptor_(open((folder / file).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_to_write(folder, errno);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  std::string who = "another winding process";
  if (errno != EWOULDBLOCK) {  // a file system with no locks, as some clusters have
    link_ = folder / (file + "-holder");
    const std::string holder = take_link(link_);
    if (holder.empty()) return;
    who = fmt::format("the process {}; if that has ended, remove {}", holder, link_.string());
  }
  close(descriptor_);
  throw FolderInUse(folder.string() + " is locked: it is in use by " + who);
}

FolderLock::~FolderLock() {
  if (!link_.empty()) unlink(link_.c_str());
  flock(descriptor_, LOCK_UN);  // a child that another thread is starting shares the descriptor
  close(descriptor_);
}

}  // namespace winding
