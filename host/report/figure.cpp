#include "host/report/figure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "host/core/errors.hpp"
#include "host/core/text.hpp"

namespace winding {
namespace {

constexpr std::string_view kSignature = "# A figure by winding. Redraw: gnuplot NAME.gp > NAME.svg";

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array kPalette{"#0072B2", "#E69F00", "#009E73", "#D55E00",
                              "#CC79A7", "#56B4E9", "#000000", "#999999"};
constexpr std::array kPointShapes{7, 5, 9, 13, 11, 6, 4, 8};

std::string one_line(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

// gnuplot substitutes nothing between single quotes, where a quote is written twice.
std::string literal(const std::string& text) {
  std::string result = "'";
  for (const char letter : one_line(text)) result.append(letter == '\'' ? 2 : 1, letter);
  return result + "'";
}

std::string axis_script(char name, const Axis& axis, bool from_zero) {
  const auto end = [](std::optional<double> value) { return value ? fmt::to_string(*value) : "*"; };
  std::optional<double> lowest = axis.lowest;
  std::optional<double> highest = axis.highest;
  std::string script = fmt::format("set {0}label {1}\nset {0}tics nomirror out scale 0.5\n", name,
                                   literal(axis.label));
  if (axis.logarithmic) {
    script += fmt::format("set logscale {0}\nset format {0} '%g'\n", name);
  } else if (from_zero) {
    lowest = lowest.value_or(0);
  }
  if (!axis.categories.empty()) {
    std::vector<std::string> ticks;
    for (const std::string& category : axis.categories) {
      std::string escaped;  // a tick's label is a format
      for (const char letter : category) escaped.append(letter == '%' ? 2 : 1, letter);
      ticks.push_back(fmt::format("{} {}", literal(escaped), ticks.size()));
    }
    script += fmt::format("set {}tics ({})\n", name, fmt::join(ticks, ", "));
    lowest = lowest.value_or(-0.6);
    highest = highest.value_or(static_cast<double>(ticks.size()) - 0.4);
  }
  return script + fmt::format("set {}range [{}:{}]\n", name, end(lowest), end(highest));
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
  switch (mark) {
    case Mark::line:
      return "lines linewidth 2";
    case Mark::dashed_line:
      return "lines linewidth 2 dashtype 2";
    case Mark::points:
      return fmt::format("points pointtype {} pointsize 0.7", point_shape);
    case Mark::line_and_points:
      return fmt::format("linespoints linewidth 2 pointtype {} pointsize 0.7", point_shape);
    case Mark::bars:
      break;
  }
  return "boxes fill solid noborder";
}

// Returns the script, or nothing if there is no point to draw.
std::optional<std::string> compose(const Figure& figure, std::string& csv) {
  const auto bar_count = static_cast<double>(
      std::count_if(figure.series.begin(), figure.series.end(),
                    [](const Series& series) { return series.mark == Mark::bars; }));
  const double bar_width = 0.8 / std::max(bar_count, 1.0);
  double next_bar = -0.4 + bar_width / 2;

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
    const std::string data = fmt::format("data skip 1 every ::{}::{} using ($1{:+.4f}):2",
                                         first_row, first_row + rows - 1, shift);
    first_row += rows;
    plots.push_back(fmt::format("{} with {} linecolor '{}' title {}", data,
                                style_of(series.mark, kPointShapes.at(colour)), kPalette.at(colour),
                                literal(series.name)));
    if (series.low.empty()) continue;
    plots.push_back(fmt::format("{}:3:4 with yerrorbars pointtype -1 linecolor '{}' notitle", data,
                                is_bars ? "#222222" : kPalette.at(colour)));
  }
  if (plots.empty()) return std::nullopt;
  return fmt::format(
      "set encoding utf8\n"
      "set terminal svg size {},{} dynamic noenhanced font 'sans-serif,13' background 'white'\n"
      "set datafile separator comma\n"
      "set title {} font ',15'\n"
      "set border 3 linecolor '#444444'\n"
      "set pointintervalbox 0\n"  // or error bars blank out their points
      "set grid ytics back linetype 1 linecolor '#E4E4E4'\n"
      "set key below Left reverse samplen 2 width 1 height 1\n"
      "set boxwidth {:.4f} absolute\n"
      "{}{}data = {}\nplot {}\n",
      figure.width, figure.height, literal(figure.title), 0.92 * bar_width,
      axis_script('x', figure.x, false), axis_script('y', figure.y, bar_count > 0),
      literal(figure.name + ".csv"), fmt::join(plots, ", \\\n     "));
}

struct NotDrawn : RunError {
  using RunError::RunError;
};

void run_gnuplot(const fs::path& script, const fs::path& svg) {
  const std::string command = fmt::format("exec 2>&1; cd {} && gnuplot --default-settings ./{} >{}",
                                          shell_word(fs::absolute(script).parent_path()),
                                          shell_word(script.filename()), shell_word(svg));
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

}  // namespace

std::optional<std::string> write_figure(const fs::path& folder, const Figure& figure) {
  std::string csv = "x,y,low,high,series\n";
  const std::optional<std::string> script = compose(figure, csv);
  const auto file = [&](const char* extension) { return folder / (figure.name + extension); };
  make_folder(folder);
  write_file(file(".gp"), fmt::format("{}\n{}", kSignature, script.value_or("")));
  write_file(file(".csv"), csv);
  fs::remove(file(".svg"));  // it would show other numbers
  if (!script) return "the figure " + figure.name + " has no points";
  try {
    replace_file(file(".svg"), [&](const fs::path& draft) { run_gnuplot(file(".gp"), draft); });
  } catch (const NotDrawn& failure) {
    return failure.what();
  }
  return std::nullopt;
}

std::optional<std::string> write_figures(const fs::path& folder,
                                         const std::vector<Figure>& figures) {
  std::optional<std::string> not_drawn;
  for (const Figure& figure : figures) {
    if (auto reason = write_figure(folder, figure)) not_drawn = std::move(reason);
  }
  return not_drawn;
}

void remove_figures(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> scripts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() != ".gp") continue;
    std::ifstream in(entry.path());
    if (std::string line; std::getline(in, line) && line == kSignature) scripts.push_back(entry);
  }
  for (fs::path& path : scripts) {
    for (const char* extension : {".svg", ".csv", ".gp"}) {
      fs::remove(path.replace_extension(extension));
    }
  }
  if (!scripts.empty() && !fs::is_symlink(folder)) fs::remove(folder, ignored);
}

}  // namespace winding
