// The text of a table: its lines, their cells, and the numbers in those.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/files.hpp"

namespace winding {

inline constexpr std::int64_t kLargestTable = 2'000'000'000;  // bytes

// UTF-8, with no byte-order mark. Throws InputError for a file that is not text, or too large.
std::string read_table_text(const fs::path& path);

// Walks through a text. A copy remembers its place.
class Lines {
 public:
  explicit Lines(std::string_view text);

  // Moves on to the next line that holds more than blanks and delimiters.
  bool next();
  [[nodiscard]] std::int64_t number() const { return number_; }  // from 1
  [[nodiscard]] bool is_comment() const { return is_comment_; }
  // Without a comment's mark, or without the comment at the end of any other line.
  [[nodiscard]] std::string_view text() const { return line_; }

 private:
  std::string_view rest_;
  char line_end_;
  std::string_view line_;
  std::int64_t number_ = 0;
  bool is_comment_ = false;
};

// The cells, without their quotes and outer blanks. The delimiter ' ' is any run of blanks.
void split_cells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

// What a number's spelling shows of its table's decimal mark.
enum class DecimalMark { none, point, comma };

struct CellNumber {
  double value = 0;
  DecimalMark mark = DecimalMark::none;
};

// Also takes decimal commas, Fortran's exponents and a typeset minus. An empty cell is NaN, and so
// are the usual spellings of a missing value.
std::optional<CellNumber> number_in(std::string_view cell);

// A user's text within a message: short, and with no control characters.
std::string quoted_text(std::string_view text);

}  // namespace winding
