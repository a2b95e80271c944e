// A chart as data, which gnuplot draws to SVG from a CSV file saved beside it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/io/files.hpp"

namespace winding {

// A sideways bar has its length in x, as are its error bar's ends, and its value written beside it.
enum class Mark {
  line,
  thin_line,
  thick_line,
  dashed_line,
  points,
  line_and_points,
  bars,
  sideways_bars
};

// Points whose y is not finite are left out.
struct Series {
  std::string name;  // in the legend; empty leaves it out
  Mark mark = Mark::line;
  std::vector<double> x;  // empty for 0, 1, 2, …, the places of an axis's categories
  std::vector<double> y;
  std::vector<double> low;  // the ends of error bars, or empty
  std::vector<double> high;
  std::optional<int> colour;          // a place in the palette; by default the series's own
  std::optional<std::string> legend;  // in the legend, in place of the name
};

// A square of a matrix, at whole x and y.
struct Cell {
  double x = 0;
  double y = 0;
  double count = 0;  // written in the square, where there is room
  double shade = 0;  // from 0, pale, to 1, dark
};

// A number at each site of a lattice, from −limit in blue, through white, to +limit in red.
struct Heatmap {
  std::vector<std::vector<double>> rows;  // from y = 0, which is drawn at the bottom
  std::string label;
  double limit = 1;
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  std::optional<double> lowest;
  std::optional<double> highest;
  std::vector<std::string> categories;  // names for the places 0, 1, 2, …
};

// All text is shown as it is, whatever characters it holds. Several series of bars stand side by
// side at each whole x.
struct Figure {
  std::string name;  // of its files, less the extension
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  int width = 760;  // pixels
  int height = 440;
  std::vector<Cell> cells;  // in place of the series
  Heatmap map;              // likewise
};

// Writes each NAME.csv and script NAME.gp in `folder`, which it makes, then draws each NAME.svg.
// Returns why the last step failed, as it does without gnuplot, or nothing. A figure is left out
// if a file of the user's has one of its names.
std::optional<std::string> write_figures(const fs::path& folder,
                                         const std::vector<Figure>& figures);

// Removes the files that write_figures made under this name.
void remove_figure(const fs::path& folder, const std::string& name);

}  // namespace winding
