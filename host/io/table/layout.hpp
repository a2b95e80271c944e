// Finds a table's delimiter, its first row and its header, by the rules of docs/files.md.
#pragma once

#include <string>
#include <vector>

#include "host/io/names.hpp"
#include "host/io/table/cells.hpp"

namespace winding {

struct TableLayout {
  std::string_view first_row;
  char delimiter = ' ';
  std::size_t width = 0;         // cells in a row
  std::size_t padded_width = 0;  // with the empty cells that trailing delimiters add
  std::vector<bool> is_numeric;  // (width)
  std::vector<Name> names;       // (width), or empty with no header
  bool has_one_row = false;
  std::string_view row_count;     // a line above the rows with a whole number alone, or empty
  std::string_view column_count;  // a line above them that reads 0, 1, 2, … and may be a row too
  // Rows such as "1,25", with no header: two whole numbers, or one with a decimal comma.
  bool may_be_one_column = false;
};

// It reads the first rows alone. `one_column` settles rows such as "1,25". Throws InputError.
TableLayout find_layout(const TableText& text, bool one_column);

}  // namespace winding
