// The sections on what the network sees: rings, reconstructions and feature maps.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/methods/autoencoder/peaks.hpp"
#include "host/methods/autoencoder/report.hpp"

namespace winding {
namespace {

constexpr std::size_t kMostFilters = 8;  // that get figures of their own

std::size_t channels_of(const Json& curves) { return curves.at("values").items().size(); }

Series curve(const Json& curves, std::size_t channel, const std::string& name, Mark mark) {
  const std::vector<Json> channels = curves.at("values").items();
  if (channel >= channels.size()) curves.refuse(fmt::format("{} channels", channel + 1));
  Series series{name, mark, {}, channels[channel].numbers()};
  const double step = curves.at("step").number();
  for (std::size_t i = 0; i < series.y.size(); ++i) {
    series.x.push_back(static_cast<double>(i) * step);
  }
  return series;
}

std::string thinning(const Json& curves) {
  const Json step = curves.at("step");
  return step.number() > 1 ? " One site in " + step.dump() + " is shown." : "";
}

// "test ring 5, pattern (+,−), charge 0".
std::string ring_text(const Json& analysis, const Json& ring) {
  std::string text = analysis.at("set").text() + " ring " + ring.at("index").dump();
  if (ring.has("signs")) text += ", pattern " + signs_text(ring.at("signs").text());
  if (ring.has("charge")) text += ", charge " + ring.at("charge").dump();
  return text;
}

std::vector<Json> alike_rings(const Json& analysis) {
  const Json alike = analysis.at("examples").at("alike");
  if (alike.items().empty()) alike.refuse("at least one ring");
  return alike.items();
}

Figure ring_figure(const std::string& name, const std::string& title, const Json& ring, Mark mark) {
  Figure figure{name, title, {"site"}, {"Re φ and Im φ"}};
  figure.series = {curve(ring.at("input"), 0, "Re φ", mark),
                   curve(ring.at("input"), 1, "Im φ", mark)};
  if (!figure.series[0].x.empty()) figure.x.highest = figure.series[0].x.back() + 1;
  return figure;
}

Panel reconstruction_panel(const std::string& name, const Json& analysis, const Json& ring) {
  Figure figure = ring_figure(name, "A reconstruction over its input", ring, Mark::thin_line);
  for (const int channel : {0, 1}) {
    figure.series.push_back(curve(ring.at("reconstruction"), channel,
                                  figure.series[channel].name + ", reconstructed",
                                  Mark::thick_line));
    figure.series.back().colour = channel;
  }
  return {figure, "Of " + ring_text(analysis, ring) + "." + thinning(ring.at("input"))};
}

Figure map_figure(const std::string& stem, const std::string& title, std::size_t filter,
                  const std::string& y_label) {
  return {fmt::format("{}_filter{}", stem, filter + 1),
          fmt::format("Filter {}: {}", filter + 1, title),
          {"site of the feature map"},
          {y_label}};
}

std::vector<Panel> pattern_panels(const std::vector<Json>& means, std::size_t filter) {
  const auto segments = static_cast<int>(means.front().at("signs").text().size());
  Figure all = map_figure("patterns", fmt::format("all {} patterns", means.size()), filter,
                          "mean activation");
  Figure alike =
      map_figure("one_charge", fmt::format("charge {:+}", segments - 2), filter, "mean activation");
  std::string pair;
  for (const Json& mean : means) {
    const std::string signs = mean.at("signs").text();
    Series series = curve(mean.at("features"), filter, signs_text(signs), Mark::line_and_points);
    if (std::ranges::count(signs, '-') == 1) alike.series.push_back(series);
    series.mark = Mark::thin_line;
    series.legend = signs.substr(0, 2) == pair ? "" : "starts " + signs_text(signs.substr(0, 2));
    pair = signs.substr(0, 2);
    series.colour = static_cast<int>(std::ranges::find(kSignPairs, pair) - kSignPairs.begin());
    all.series.push_back(series);
  }
  return {{all, "A line for each pattern, coloured by its first two signs."},
          {alike, "The patterns with one minus sign."}};
}

Figure peak_figure(const Json& filters) {
  std::vector<std::string> keys = filters.keys();
  keys.resize(std::min(keys.size(), kMostFilters));
  Figure figure{"equation_3",
                "Peak heights by pair of signs",
                {.label = "filter", .categories = keys},
                {"mean activation at the peak"}};
  for (const std::string& pair : kSignPairs) {
    Series series{signs_text(pair), Mark::points};
    const double shift = 0.16 * (static_cast<double>(figure.series.size()) - 1.5);
    for (const std::string& key : keys) {
      const Json heights = filters.at(key).at("heights").at(pair);
      series.x.push_back(static_cast<double>(series.x.size()) + shift);
      series.y.push_back(heights.at("mean").number());
      series.low.push_back(heights.at("lowest").number());
      series.high.push_back(heights.at("highest").number());
    }
    figure.series.push_back(series);
  }
  return figure;
}

}  // namespace

Section rings_section(const Json& analysis) {
  Section section{"Rings (the paper's Fig. 2) and their reconstructions"};
  if (!analysis.has("examples")) return section;
  const Json ring = alike_rings(analysis).front();
  section.panels = {
      {ring_figure("sample", "A sample", ring, Mark::line), "The network's two channels for " +
                                                                ring_text(analysis, ring) + "." +
                                                                thinning(ring.at("input"))},
      reconstruction_panel("reconstruction1", analysis, ring),
      reconstruction_panel("reconstruction2", analysis, analysis.at("examples").at("other"))};
  return section;
}

Section pattern_section(const Json& analysis) {
  Section section{"Feature maps averaged by pattern (the paper's Fig. 3)"};
  if (!analysis.has("patterns")) return section;
  const std::vector<Json> means = analysis.at("patterns").at("means").items();
  if (means.empty()) return section;
  const Json first = means.front().at("features");
  section.paragraphs = {
      fmt::format("Each line is the mean over the {} test rings of one pattern with {} segments.{}",
                  analysis.at("patterns").at("rings").dump(),
                  means.front().at("signs").text().size(), thinning(first))};
  if (channels_of(first) == kMostFilters) section.paragraphs[0] += " At most 8 filters are drawn.";
  for (std::size_t filter = 0; filter < channels_of(first); ++filter) {
    for (const Panel& panel : pattern_panels(means, filter)) section.panels.push_back(panel);
  }
  return section;
}

Section equation_3_section(const Json& results) {
  Section section{"Equation 3"};
  if (!results.has("equation_3")) return section;
  const Json filters = results.at("equation_3");
  section.paragraphs = {
      "The paper finds that the averaged map peaks where two segments meet, at a height that rises "
      "with their signs as (+,+) < (+,−) < (−,+) < (−,−).",
      "Here a junction's peak is the site near it where the mean over all patterns is highest. A "
      "junction separates the pairs if they stand in the filter's order, and the 95% intervals of "
      "no two patterns with different pairs meet. The last column is the share of the variance "
      "among the patterns' heights that the pair accounts for."};
  section.table = {{"Filter", "Order of the mean heights", "The paper's order",
                    "Junctions that separate", "Explained"}};
  for (const std::string& key : filters.keys()) {
    const Json filter = filters.at(key);
    std::vector<std::string> order;
    for (const Json& pair : filter.at("order").items()) order.push_back(signs_text(pair.text()));
    const double explained = filter.at("explained").number();
    section.table.push_back(
        {key, explained > 0 ? fmt::to_string(fmt::join(order, " < ")) : "none: all are equal",
         explained > 0 && has_paper_order(filter) ? "yes" : "no",
         filter.at("separated").dump() + " of " + filter.at("junctions").dump(),
         percent(explained)});
  }
  section.panels = {{peak_figure(filters),
                     "A point is the mean over junctions and patterns, and its bar is their range. "
                     "Equation 3 has each filter's points rising from left to right."}};
  return section;
}

Section single_maps_section(const Json& analysis) {
  Section section{"Feature maps of single rings (the paper's Fig. 4)"};
  if (!analysis.has("examples")) return section;
  const std::vector<Json> rings = alike_rings(analysis);
  const Json& first = rings.front();
  section.paragraphs = {fmt::format(
      "The first {} rings{}, with no averaging.{}", analysis.at("set").text(),
      first.has("signs") ? " of the pattern " + signs_text(first.at("signs").text()) : "",
      thinning(first.at("features")))};
  for (std::size_t filter = 0; filter < channels_of(first.at("features")); ++filter) {
    Figure figure = map_figure("single", "single rings", filter, "activation");
    for (const Json& ring : rings) {
      figure.series.push_back(curve(ring.at("features"), filter, "ring " + ring.at("index").dump(),
                                    Mark::line_and_points));
    }
    section.panels.push_back({figure, ""});
  }
  return section;
}

}  // namespace winding
