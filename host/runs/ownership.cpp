#include "host/runs/ownership.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>
#include <set>

#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

using namespace std::string_view_literals;

struct Mark {
  std::string_view suffix;   // of the file's name
  std::string_view opening;  // of its contents
  std::string_view phrase;   // near either end of them
};

// The zip's first entry is dated noon on 2 January 1980, as write_npz dates them all.
constexpr std::string_view kArchiveDate = "\x00\x60\x22\x00"sv;
constexpr std::size_t kArchiveDateOffset = 10;

// Folders that exist bear these, so a writer that changes its mark needs another row.
constexpr Mark kFolderMarks[] = {
    {"config.toml", "", "format-version = 1\ncommand = \""},
    {"config.toml", "", "format-version = 2\ncommand = \""},
    {"sweep-config.toml", "", "format-version = "},
    {"metrics.jsonl", R"({"epoch":1,"train_loss":)", R"(,"seconds":)"},
    {"results.json", "{\n  \"engine\": ", "\n  \"commit\": "},
    {"analysis.json", "{", "\"format_version\":1}\n"},
    {"bench.json", "{\n  \"format_version\": ", "\n  \"commit\": "},
    {"report.html", "<!DOCTYPE html>", R"(<div class="findings"><h2>Findings</h2><ul>)"},
    {"summary.txt", "Mean ± standard deviation over the seeds; accuracy_K"},
    {"summary.csv", "", "runs,failed,test_loss_mean,"},
    {"summary.csv", "", "runs,failed\n"},
    {"failure.txt", "winding: "},
    {".gp", "# A figure by winding."}};

// These two count only beside the script that winding wrote for them.
constexpr Mark kFigureMarks[] = {{".csv", "x,y,"}, {".svg", "<?xml", "Produced by GNUPLOT"}};

constexpr Mark kOutputMarks[] = {{"", "# OOMMF OVF", "\n# Desc: Written by winding\n"},
                                 {"", "<svg", "<desc>Drawn by winding</desc>"},
                                 {"", "field,", ",trusted,reason\n"},
                                 {"", "field,", ",x,y,winding,polarity\n"}};

// The first and the last few kilobytes. Nothing, with errno set, if the file cannot be opened.
std::optional<std::string> ends_of(const fs::path& file) {
  constexpr std::streamoff kBytes = 4096;
  std::ifstream in(file, std::ios::binary | std::ios::ate);
  if (!in) return std::nullopt;
  const std::streamoff size = in.tellg();
  const std::streamoff each = std::clamp<std::streamoff>(size, 0, kBytes);
  std::string ends(static_cast<std::size_t>(2 * each), '\0');
  in.seekg(0).read(ends.data(), each);
  in.seekg(size - each).read(ends.data() + each, each);
  return ends;
}

bool is_archive(std::string_view ends) {
  return ends.starts_with("PK\x03\x04") &&
         ends.find(kArchiveDate, kArchiveDateOffset) == kArchiveDateOffset;
}

bool bears(const fs::path& file, std::string_view ends, const auto& marks) {
  return std::ranges::any_of(marks, [&](const Mark& mark) {
    return file.native().ends_with(mark.suffix) && ends.starts_with(mark.opening) &&
           ends.find(mark.phrase) != std::string_view::npos;
  });
}

enum class Owner { nobody, winding, user };

Owner owner_of(const fs::path& file) {
  std::error_code unreachable;  // then it cannot be written either
  const fs::file_status status = fs::symlink_status(file, unreachable);
  if (!fs::exists(status)) return Owner::nobody;
  if (!fs::is_regular_file(status)) return Owner::user;
  const std::optional<std::string> ends = ends_of(file);
  if (!ends) return errno == ENOENT ? Owner::nobody : Owner::user;  // another rank removed it
  const bool is_marked =
      is_archive(*ends) || bears(file, *ends, kFolderMarks) ||
      (ends->empty() && file.filename() == "metrics.jsonl") ||
      (bears(file, *ends, kFigureMarks) && is_own(fs::path(file).replace_extension(".gp")));
  return is_marked ? Owner::winding : Owner::user;
}

using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const fs::path& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
  return Identity{facts.st_dev, facts.st_ino};
}

}  // namespace

bool is_own(const fs::path& file) { return owner_of(file) == Owner::winding; }

bool is_foreign(const fs::path& file) { return owner_of(file) == Owner::user; }

void refuse_foreign(const fs::path& file) {
  if (!is_foreign(file)) return;
  throw InputError("winding did not write " + file.string() +
                   ", and does not replace it even with --force; move it away first");
}

void remove_if_own(const fs::path& file) {
  if (is_own(file)) fs::remove(file);
}

bool is_earlier_output(const fs::path& file) {
  const std::optional<std::string> ends = fs::is_regular_file(file) ? ends_of(file) : std::nullopt;
  if (!ends) return false;
  // Only models and checkpoints have this array, and those took a run to make.
  if (is_archive(*ends)) return ends->find("format_version.npy") == std::string::npos;
  return ends->empty() || bears(file, *ends, kOutputMarks);
}

bool holds_only_answers(const fs::path& file) {
  const std::string ending = plain_name(file.extension());
  if (ending != ".npz" && ending != ".csv" && !ending.empty()) return false;
  const std::string ends = fs::is_regular_file(file) ? ends_of(file).value_or("") : "";
  if (!is_archive(ends)) return ends.starts_with("field,") && bears(file, ends, kOutputMarks);
  return ends.find("reason.npy") != std::string::npos &&
         ends.find("charge_by_step.npy") == std::string::npos;
}

void spare_inputs(const Paths& inputs, const Paths& outputs) {
  std::set<std::optional<Identity>> written;
  for (const fs::path& output : outputs) written.insert(identity_of(output));
  written.erase(std::nullopt);
  if (written.empty()) return;
  for (const fs::path& input : inputs) {
    if (!written.contains(identity_of(input))) continue;
    throw InputError(fs::is_directory(input)
                         ? "this would write among the data in " + input.string() +
                               "; the data and the results each need a folder of their own"
                         : "this would overwrite its own input, " + input.string() +
                               ", which not even --force allows");
  }
}

}  // namespace winding
