#include "host/io/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "host/runs/ownership.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::string_view kDraftPrefix = ".winding-draft-";
constexpr std::string_view kDraftEnding = "XXXXXX";

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

// A private folder beside the target, which also catches a library's own temporary files.
class DraftFolder {
 public:
  explicit DraftFolder(const fs::path& target) {
    std::string name = (target.parent_path() / kDraftPrefix).string() + std::string(kDraftEnding);
    if (mkdtemp(name.data()) == nullptr) fail_to_write(target, errno);
    path_ = name;
    if (context().on_draft) context().on_draft(path_, true);
  }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() {
    remove_quietly(path_);
    if (context().on_draft) context().on_draft(path_, false);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// By its name, and by holding nothing but drafts.
bool is_draft_folder(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  std::error_code ignored;
  return name.starts_with(kDraftPrefix) &&
         name.size() == kDraftPrefix.size() + kDraftEnding.size() &&
         fs::is_directory(entry.symlink_status(ignored)) &&
         std::ranges::all_of(fs::directory_iterator(entry, ignored), [](const auto& inside) {
           return inside.path().filename().string().starts_with("draft") || is_draft_folder(inside);
         });
}

// Returns an errno value, or 0.
int sync_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int cause = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  return cause;
}

}  // namespace

std::string read_file(const fs::path& path, std::int64_t most_bytes) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 14> block{};
  while (in.read(block.data(), block.size()) || in.gcount() > 0) {
    text.append(block.data(), static_cast<std::size_t>(in.gcount()));
    if (static_cast<std::int64_t>(text.size()) > most_bytes) {
      throw InputError(path.string() + " is longer than the limit of " +
                       bytes_text(static_cast<double>(most_bytes)) + " for such a file");
    }
  }
  if (!in.eof()) fail_to_read(path, errno);
  return text;
}

void replace_file(const fs::path& path, const std::function<void(const fs::path& draft)>& write) {
  // In a run's folder, the user may have put a file here since the run began.
  if (is_in_held_folder(path)) refuse_foreign(path);
  std::error_code error;
  const bool is_link = fs::is_symlink(path, error);
  const fs::path target = is_link ? fs::weakly_canonical(fs::absolute(path)) : fs::absolute(path);
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    throw InputError("cannot write " + path.string() + ": it exists and is not a plain file");
  }
  const DraftFolder folder(target);
  const fs::path draft = folder.path() / "draft";
  write(draft);
  if (const int cause = sync_to_disk(draft)) fail_to_write(path, cause);
  fs::rename(draft, target, error);
  if (error) fail_to_write(path, error.value());
  sync_to_disk(target.parent_path());  // some file systems cannot sync a folder
}

void write_file(const fs::path& path, std::string_view text) {
  write_file(path, [&](std::ostream& out) { out << text; });
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& print) {
  replace_file(path, [&](const fs::path& draft) {
    std::ofstream out(draft, std::ios::binary);
    print(out);
    out.close();
    if (!out) fail_to_write(path, errno);
  });
}

fs::path existing_part(const fs::path& folder) {
  fs::path way;
  fs::path existing;
  std::error_code unreachable;
  for (const fs::path& part : folder) {
    if (fs::exists(way /= part, unreachable)) {
      existing = way;
    } else if (part ==
               "..") {  // making `new` would turn new/../a into a folder that no check has seen
      fail_to_read(way, ENOENT);
    }
  }
  return existing;
}

void make_folder(const fs::path& folder) {
  existing_part(folder);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw RunError("cannot make the folder " + folder.string() + ": " + error.message());
}

void fail_to_read(const fs::path& path, int cause) {
  throw InputError("cannot read " + path.string() + ": " + std::generic_category().message(cause));
}

void fail_to_write(const fs::path& path, int cause) {
  throw RunError("cannot write " + path.string() + ": " + std::generic_category().message(cause));
}

void remove_stale_drafts(const fs::path& folder) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (is_draft_folder(entry)) remove_quietly(entry.path());
  }
}

}  // namespace winding
