// Whole files, read with a limit and written so that a crash leaves the old one or the new one.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

namespace winding {

namespace fs = std::filesystem;

// Throws InputError if the file is missing, unreadable or longer than `most_bytes`.
std::string read_file(const fs::path& path, std::int64_t most_bytes = std::int64_t{1} << 28);

// `write` makes a file at the path that it is given, which is then synced and renamed to `path`.
// Throws RunError with the system's reason, and leaves nothing behind. In a held folder it throws
// InputError for a file that winding did not write.
void replace_file(const fs::path& path, const std::function<void(const fs::path& draft)>& write);
void write_file(const fs::path& path, std::string_view text);
void write_file(const fs::path& path, const std::function<void(std::ostream&)>& print);

// The longest start of the path that exists. Throws InputError for a `..` after a missing folder.
fs::path existing_part(const fs::path& folder);

// With its parents. Throws that, or RunError.
void make_folder(const fs::path& folder);

// Throw an InputError and a RunError that name the path and the errno value `cause`.
[[noreturn]] void fail_to_read(const fs::path& path, int cause);
[[noreturn]] void fail_to_write(const fs::path& path, int cause);

// Removes the drafts that killed processes left in a folder. No process may be writing there.
void remove_stale_drafts(const fs::path& folder);
}  // namespace winding
