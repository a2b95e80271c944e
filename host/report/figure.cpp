#include "host/report/figure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>

#include "host/runs/ownership.hpp"
#include "host/system/held_folder.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

constexpr std::string_view kSignature = "# A figure by winding. Redraw: gnuplot NAME.gp > NAME.svg";

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array kPalette{"#0072B2", "#E69F00", "#009E73", "#D55E00",
                              "#CC79A7", "#56B4E9", "#000000", "#999999"};
constexpr std::array kPointShapes{7, 5, 9, 13, 11, 6, 4, 8};

std::string one_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

// gnuplot substitutes nothing between single quotes, where a quote is written twice.
std::string literal(const std::string& text) {
  std::string result = "'";
  for (const char letter : one_line(text)) result.append(letter == '\'' ? 2 : 1, letter);
  return result + "'";
}

std::string axis_script(char name, Axis axis) {
  const auto end = [](std::optional<double> value) { return value ? fmt::to_string(*value) : "*"; };
  std::string script = fmt::format("set {0}label {1}\nset {0}tics nomirror out scale 0.5\n", name,
                                   literal(axis.label));
  if (axis.logarithmic) script += fmt::format("set logscale {0}\nset format {0} '%g'\n", name);
  if (!axis.categories.empty()) {
    std::vector<std::string> ticks;
    for (const std::string& category : axis.categories) {
      std::string escaped;  // a tick's label is a format
      for (const char letter : category) escaped.append(letter == '%' ? 2 : 1, letter);
      ticks.push_back(fmt::format("{} {}", literal(escaped), ticks.size()));
    }
    script += fmt::format("set {}tics ({})\n", name, fmt::join(ticks, ", "));
    axis.lowest = axis.lowest.value_or(-0.6);
    axis.highest = axis.highest.value_or(static_cast<double>(ticks.size()) - 0.4);
  }
  return script + fmt::format("set {}range [{}:{}]\n", name, end(axis.lowest), end(axis.highest));
}

// Returns the number of rows added.
std::size_t append_rows(const Series& series, std::string& csv) {
  const auto cell = [](const std::vector<double>& values, std::size_t i) {
    return i < values.size() ? fmt::to_string(values[i]) : "";
  };
  std::size_t rows = 0;
  for (std::size_t i = 0; i < series.y.size(); ++i) {
    if (!std::isfinite(series.y[i])) continue;
    csv += csv_line({series.x.empty() ? fmt::to_string(i) : cell(series.x, i), cell(series.y, i),
                     cell(series.low, i), cell(series.high, i), one_line(series.name)});
    ++rows;
  }
  return rows;
}

std::string style_of(Mark mark, int point_shape) {
  static const std::map<Mark, std::string> styles{
      {Mark::line, "lines linewidth 2"},
      {Mark::thin_line, "lines linewidth 1"},
      {Mark::thick_line, "lines linewidth 3.5"},
      {Mark::dashed_line, "lines linewidth 2 dashtype 2"},
      {Mark::points, "points pointtype {} pointsize 0.7"},
      {Mark::line_and_points, "linespoints linewidth 2 pointtype {} pointsize 0.7"},
      {Mark::bars, "boxes fill solid noborder"}};
  return fmt::format(fmt::runtime(styles.at(mark)), point_shape);
}

std::string script_of(const Figure& figure, const std::string& setup,
                      const std::vector<std::string>& plots) {
  return fmt::format(
      "set encoding utf8\n"
      "set terminal svg size {},{} dynamic noenhanced font 'sans-serif,13' background 'white'\n"
      "set datafile separator comma\n"
      "set title {} font ',15'\n"
      "set border 3 linecolor '#444444'\n"
      "set pointintervalbox 0.01\n"  // or error bars blank out their points; 0 is ignored
      "set grid ytics back linetype 1 linecolor '#E4E4E4'\n"
      "set key below Left reverse samplen 2 width 1 height 1\n"
      "{}{}{}data = {}\nplot {}\n",
      figure.width, figure.height, literal(figure.title), setup, axis_script('x', figure.x),
      axis_script('y', figure.y), literal(figure.name + ".csv"), fmt::join(plots, ", \\\n     "));
}

// `rows` is the start of a plot clause, which picks the series's rows.
std::string sideways_bars(const std::string& rows, const char* colour) {
  return fmt::format(
      "{0} ($1/2):2:($1/2):(0.35) with boxxyerror fill solid noborder linecolor '{1}' notitle, "
      "{0} 1:2:3:4 with xerrorbars pointtype 0 linecolor '#222222' notitle, "
      "{0} 4:2:(sprintf($1 < 100 && $1 > 99.99 ? '%.3f' : '%.2f', $1)) with labels left "
      "offset 0.5,0 notitle",
      rows, colour);
}

// Returns the script, or nothing if there is no point to draw.
std::optional<std::string> compose(Figure figure, std::string& csv) {
  const auto bar_count =
      static_cast<double>(std::ranges::count(figure.series, Mark::bars, &Series::mark));
  const double bar_width = 0.8 / std::max(bar_count, 1.0);
  double next_bar = -0.4 + bar_width / 2;

  std::string setup = fmt::format("set boxwidth {:.4f} absolute\n", 0.92 * bar_width);
  std::vector<std::string> plots;
  std::size_t first_row = 0;
  int place = 0;
  for (const Series& series : figure.series) {
    const auto colour = static_cast<std::size_t>(series.colour.value_or(place)) % kPalette.size();
    ++place;
    const bool is_bars = series.mark == Mark::bars;
    const double shift = is_bars ? next_bar : 0;
    if (is_bars) next_bar += bar_width;
    const std::size_t rows = append_rows(series, csv);
    if (rows == 0) continue;
    const std::string picked =
        fmt::format("data skip 1 every ::{}::{} using", first_row, first_row + rows - 1);
    first_row += rows;
    if (series.mark == Mark::sideways_bars) {
      setup = "unset grid\n";  // it would strike the values through
      plots.push_back(sideways_bars(picked, kPalette.at(colour)));
      continue;
    }
    const std::string data = fmt::format("{} ($1{:+.4f}):2", picked, shift);
    plots.push_back(fmt::format("{} with {} linecolor '{}' title {}", data,
                                style_of(series.mark, kPointShapes.at(colour)), kPalette.at(colour),
                                literal(series.legend.value_or(series.name))));
    if (series.low.empty()) continue;
    plots.push_back(fmt::format("{}:3:4 with yerrorbars pointtype 0 linecolor '{}' notitle", data,
                                is_bars ? "#222222" : kPalette.at(colour)));
  }
  if (plots.empty()) return std::nullopt;
  if (bar_count > 0 && !figure.y.logarithmic) figure.y.lowest = figure.y.lowest.value_or(0);
  return script_of(figure, setup, plots);
}

// Both axes span all the cells, so that the diagonal runs from corner to corner.
std::string compose_matrix(Figure figure, std::string& csv) {
  constexpr double kMostNumberedRows = 15;
  csv = "x,y,count,shade\n";
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (const Cell& cell : figure.cells) {
    csv += fmt::format("{},{},{},{}\n", cell.x, cell.y, cell.count, cell.shade);
    lowest = std::min({lowest, cell.x - 0.5, cell.y - 0.5});
    highest = std::max({highest, cell.x + 0.5, cell.y + 0.5});
  }
  figure.x.lowest = figure.y.lowest = lowest;
  figure.x.highest = figure.y.highest = highest;
  std::string setup =
      "unset grid\nunset colorbox\nunset key\nset cbrange [0:1]\n"
      "set palette defined (0 '#E6F0F7', 0.1 '#B5D5E8', 1 '#005A8E')\n";
  std::vector<std::string> plots{
      "data skip 1 using 1:2:(0.5):(0.5):4 with boxxyerror fill solid noborder fillcolor palette"};
  if (highest - lowest <= kMostNumberedRows) {
    setup += "set xtics 1\nset ytics 1\n";
    plots.emplace_back(
        "data skip 1 using 1:2:(strcol(3)):($4 > 0.5 ? 0xFFFFFF : 0) with labels font ',11' "
        "textcolor rgb variable");
  }
  return script_of(figure, setup, plots);
}

std::string compose_map(Figure figure, std::string& csv) {
  const Heatmap& map = figure.map;
  csv = "x,y,value\n";
  for (std::size_t y = 0; y < map.rows.size(); ++y) {
    for (std::size_t x = 0; x < map.rows[y].size(); ++x) {
      csv += fmt::format("{},{},{}\n", x, y, map.rows[y][x]);
    }
  }
  figure.x = {"x", false, -0.5, static_cast<double>(map.rows.front().size()) - 0.5};
  figure.y = {"y", false, -0.5, static_cast<double>(map.rows.size()) - 0.5};
  const std::string setup = fmt::format(
      "unset grid\nunset key\nset border 15\nset size ratio -1\nset cbrange [-{0}:{0}]\n"
      "set cblabel {1}\nset palette defined (-1 '#005A8E', 0 '#FFFFFF', 1 '#B23A00')\n",
      map.limit, literal(map.label));
  return script_of(figure, setup, {"data skip 1 using 1:2:3 with image"});
}

struct NotDrawn : RunError {
  using RunError::RunError;
};

// One process draws them all, one after another into `svgs`: starting it is most of its cost.
void run_gnuplot(const fs::path& folder, const std::vector<std::string>& names,
                 const fs::path& svgs) {
  std::string command = fmt::format("exec 2>&1; cd {} && gnuplot --default-settings >{}",
                                    shell_word(fs::absolute(folder)), shell_word(svgs));
  for (const std::string& name : names) command += " -e reset ./" + shell_word(name + ".gp");
  FILE* pipe = popen(command.c_str(), "re");  // NOLINT(cert-env33-c): every word is quoted
  if (pipe == nullptr) throw NotDrawn("gnuplot could not be started");
  std::string messages;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) messages += static_cast<char>(letter);
  const int status = pclose(pipe);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
    throw NotDrawn("gnuplot is not installed (Debian and Ubuntu: apt-get install gnuplot-nox)");
  }
  if (status != 0) throw NotDrawn("gnuplot failed: " + one_line(messages));
}

// The last figure's draft holds them all at first.
void draw(const fs::path& folder, const std::vector<std::string>& names) {
  replace_file(folder / (names.back() + ".svg"), [&](const fs::path& draft) {
    run_gnuplot(folder, names, draft);
    const std::string svgs = read_file(draft, INT64_MAX);
    fs::remove(draft);
    std::size_t begin = 0;
    for (const std::string& name : names) {
      if (begin == std::string::npos) throw NotDrawn("gnuplot drew nothing for " + name);
      const std::size_t end = svgs.find("<?xml", begin + 1);
      write_file(&name == &names.back() ? draft : folder / (name + ".svg"),
                 std::string_view(svgs).substr(begin, end - begin));
      begin = end;
    }
  });
}

// The script comes last, since it vouches for the other two.
Paths files_of(const fs::path& folder, const std::string& name) {
  return {folder / (name + ".svg"), folder / (name + ".csv"), folder / (name + ".gp")};
}

bool is_blocked(const fs::path& folder, const std::string& name) {
  return (is_foreign(folder) && !fs::is_directory(folder)) ||
         std::ranges::any_of(files_of(folder, name), is_foreign);
}

}  // namespace

std::optional<std::string> write_figures(const fs::path& folder,
                                         const std::vector<Figure>& figures) {
  std::optional<std::string> not_drawn;
  std::vector<std::string> names;
  for (const Figure& figure : figures) {
    if (is_blocked(folder, figure.name)) {
      not_drawn =
          with_folder_names("a file that winding did not write is in the way of the figure " +
                            (folder / figure.name).string());
      continue;
    }
    std::string csv = "x,y,low,high,series\n";
    const std::optional<std::string> script = !figure.map.rows.empty() ? compose_map(figure, csv)
                                              : figure.cells.empty()   ? compose(figure, csv)
                                                                     : compose_matrix(figure, csv);
    const auto file = [&](const char* extension) { return folder / (figure.name + extension); };
    make_folder(folder);
    write_file(file(".gp"), fmt::format("{}\n{}", kSignature, script.value_or("")));
    write_file(file(".csv"), csv);
    fs::remove(file(".svg"));  // it would show other numbers
    if (script) {
      names.push_back(figure.name);
    } else {
      not_drawn = "the figure " + figure.name + " has no points";
    }
  }
  try {
    if (!names.empty()) draw(folder, names);
  } catch (const NotDrawn& failure) {
    return failure.what();
  }
  return not_drawn;
}

void remove_figure(const fs::path& folder, const std::string& name) {
  std::ranges::for_each(files_of(folder, name), remove_if_own);
}

}  // namespace winding
