// Opens a user's file by the table of formats, which is in formats.cpp.
#pragma once

#include <vector>

#include "host/io/number_array.hpp"

namespace winding {

// The file itself, or a folder's data files in natural order: ring2 before ring10. Its other files,
// unless they are hidden, are added to `passed_over`.
std::vector<fs::path> input_files(const fs::path& path,
                                  std::vector<fs::path>* passed_over = nullptr);

// Tells the format from the first bytes, or failing that from the name. Throws InputError.
NumberArray open_numbers(const fs::path& file, const Reading& reading);

// The formats' readers, each in a file of its own. They throw InputError.
using FormatReader = NumberArray(const fs::path& file, const Reading& reading);
FormatReader numpy_numbers, ovf_numbers, table_numbers, touchstone_numbers;

// By the option line or the version that follows the first comments.
bool is_touchstone(std::string_view start);

// The reader of a file with this name and these first bytes; null if its format is refused.
FormatReader* reader_for(const fs::path& file, std::string_view start);

}  // namespace winding
