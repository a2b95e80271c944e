// Chooses the columns of a table that hold the fields, from the flags and the header's names.
#pragma once

#include "host/io/number_array.hpp"
#include "host/io/table/layout.hpp"

namespace winding {

struct ColumnChoice {
  enum class Rows {
    sites,  // each row is a site, and the columns are its components
    rings,  // each row is a ring, and the columns are its sites
    sites_of_each_column,
  };

  std::vector<std::size_t> columns;  // from 0
  Rows rows = Rows::sites;
  Meaning stated;
  // Columns that may cut a long table into rings, and the one with their charges.
  std::optional<std::size_t> ring;
  std::optional<std::size_t> site;
  std::optional<std::size_t> label;
  bool are_polar_angles = false;  // of a vector
  // The columns of Positions, with SIZE_MAX for each that is missing. Empty for a table of no grid.
  std::vector<std::size_t> positions;
};

// For a table that may list the sites of a plane with their positions. Throws InputError.
std::optional<ColumnChoice> choose_grid_columns(const TableLayout& layout, const Reading& reading,
                                                const std::string& source);

// Throws InputError, naming the flag that settles it, where two readings remain.
ColumnChoice choose_columns(const TableLayout& layout, const Reading& reading,
                            const std::string& source);

}  // namespace winding
