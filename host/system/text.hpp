// Small pieces of the text that users read and type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace winding {

// Lower case, with dashes for underscores.
std::string plain_name(std::string name);

// "; did you mean 'epochs'?", or nothing where no name is near.
std::string suggestion(const std::string& typed, const std::vector<std::string>& names);

// For a terminal: each byte of a control character, and each that is not UTF-8, becomes \xNN.
std::string printable(std::string_view text);
// The same, but line ends stay.
std::string printable_lines(std::string_view text);

// Of UTF-8.
std::size_t count_letters(std::string_view text);

// One word of a POSIX shell, quoted only where it must be.
std::string shell_word(const std::string& text);

std::string counted(std::int64_t count, const std::string& noun);  // "1 ring", "2 rings"
std::string bytes_text(double bytes);                              // "64.5 MB"
std::string duration_text(double seconds);  // "2.41 s", "3 min 20 s", "1 h 05 min"

// Lines of aligned columns: the first to the left, the others to the right.
std::string table_text(const std::vector<std::vector<std::string>>& rows);

// One line of RFC 4180, with its line end.
std::string csv_line(const std::vector<std::string>& cells);

// Throws InputError, "WHAT needs 3 GB of memory, and 2 GB is free", then `advice`, if it is so.
void require_memory(const std::string& what, double bytes, std::int64_t free_bytes,
                    const std::string& advice = "");

// The same, for the host's free memory.
void require_room(double bytes, const std::string& what);

// Throws InputError, naming `source`, unless this build reads the version that it states.
void check_format_version(std::int64_t found, std::int64_t newest, const std::string& source);

}  // namespace winding
