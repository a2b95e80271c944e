// analysis.json: what the report shows of single rings, of patterns and of mistakes.
#include <algorithm>
#include <cmath>
#include <map>

#include "host/methods/autoencoder/peaks.hpp"
#include "host/methods/autoencoder/probes.hpp"
#include "host/methods/autoencoder/scores.hpp"
#include "host/methods/scoring/pieces.hpp"
#include "host/system/profile_range.hpp"

namespace winding {
namespace {

constexpr int kMostPoints = 1024;  // of a curve; a longer one keeps every n-th
constexpr int kMostChannels = 8;

// (channels, points), to five decimals, with the `step` in sites between the points.
template <typename Number>
Json curves(const Number* values, Shape shape) {
  const int step = ceil_div(shape.width, kMostPoints);
  std::vector<std::vector<double>> rows(std::min(shape.channels, kMostChannels));
  for (std::vector<double>& row : rows) {
    for (int i = 0; i < shape.width; i += step) row.push_back(std::round(values[i] * 1e5) / 1e5);
    values += shape.width;
  }
  return Json::object({{"step", step}, {"values", rows}});
}

std::string signs_of(Pattern pattern) {
  std::string signs;
  for (int m = 0; m < pattern.segments(); ++m) signs += pattern.sign(m) > 0 ? '+' : '-';
  return signs;
}

// A few rings with their reconstructions and feature maps. With the rings' recipe, those `alike`
// are of the paper's pattern (+,+,+,−,+), or of its like with fewer segments.
Json example_analysis(Engine& engine, const TrainedNetwork& autoencoder, const Dataset& rings,
                      const std::optional<RingRecipe>& recipe) {
  const auto example = [&](std::int64_t index) {
    const Dataset ring = rings.slice(index, 1);
    const auto through = [&](const Plan& plan) {
      const Samples out = engine.download(engine.apply(plan, autoencoder.weights, ring));
      return curves(out.values.data(), out.shape);
    };
    const Samples input = engine.download(ring);
    Json json = Json::object({{"index", index},
                              {"input", curves(input.values.data(), input.shape)},
                              {"features", through(encoder_of(autoencoder.plan))},
                              {"reconstruction", through(autoencoder.plan)}});
    if (!input.charges.empty()) json.set("charge", input.charges.front());
    if (recipe) json.set("signs", signs_of(recipe->pattern_of(index)));
    return json;
  };
  // The first rings of a pattern are as good as random ones, and nobody has picked them.
  std::int64_t first = 0;
  std::int64_t alike = rings.count;
  std::int64_t other = rings.count - 1;
  if (recipe) {
    const int segments = std::min(recipe->max_segments, 5);
    first = ((1 << segments) - 1 + (segments >= 2 ? 2 : 0)) * recipe->per_pattern;
    alike = recipe->per_pattern;
    other = std::min(4 * recipe->per_pattern, other);  // (+,−)
  }
  Json same = Json::array();
  for (std::int64_t i = 0; i < std::min<std::int64_t>(alike, 4); ++i) same.push(example(first + i));
  return Json::object({{"alike", same}, {"other", example(other)}});
}

Json pattern_analysis(const PatternMaps& maps) {
  Json patterns = Json::array();
  for (std::size_t place = 0; place < maps.maps.size(); ++place) {
    patterns.push(Json::object({{"signs", signs_of(maps.pattern(place))},
                                {"features", curves(maps.maps[place].mean.data(), maps.shape)}}));
  }
  return Json::object({{"rings", maps.rings}, {"means", patterns}});
}

// Keyed by the filter's number from 1.
Json equation_3_results(const PatternMaps& maps) {
  Json filters = Json::object();
  for (int filter = 0; filter < maps.shape.channels; ++filter) {
    const PeakTest test = test_peaks(maps, filter);
    Json heights = Json::object();
    Json order = Json::array();
    for (std::size_t pair = 0; pair < kSignPairs.size(); ++pair) {
      const auto [mean, lowest, highest] = test.pairs.at(pair);
      heights.set(kSignPairs.at(pair),
                  Json::object({{"mean", mean}, {"lowest", lowest}, {"highest", highest}}));
      order.push(kSignPairs.at(test.order.at(pair)));
    }
    filters.set(std::to_string(filter + 1), Json::object({{"order", order},
                                                          {"junctions", maps.segments - 1},
                                                          {"separated", test.separated},
                                                          {"explained", test.explained},
                                                          {"cells", test.cells},
                                                          {"heights", heights}}));
  }
  return filters;
}

// A list of [true charge, charge read, rings], for each such pair that occurs.
Json confusion(Engine& engine, const Probe& probe, const Dataset& features) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> counts;
  visit_all(engine, probe_scores(engine, probe, features), [&](const Samples& scores) {
    const int classes = scores.shape.size();
    for (std::int64_t ring = 0; ring < scores.count(); ++ring) {
      const float* row = &scores.values[ring * classes];
      const std::int64_t choice = std::max_element(row, row + classes) - row;
      ++counts[{scores.charges.at(ring), probe.network.plan.lowest_charge + choice}];
    }
  });
  Json cells = Json::array();
  for (const auto& [charges, count] : counts) {
    cells.push(std::vector{charges.first, charges.second, count});
  }
  return cells;
}

}  // namespace

void add_analysis(Engine& engine, const Model& model, const RingSets& rings,
                  const Dataset& features, Outcome& outcome) {
  const ProfileRange range("analysis");
  const bool has_test = rings.test.count > 0;
  Json& analysis =
      outcome.analysis.emplace(Json::object({{"set", has_test ? "test" : "training"}}));
  analysis.set("examples", example_analysis(engine, model.network,
                                            has_test ? rings.test : rings.train, rings.recipe));
  if (!outcome.probes.empty())
    analysis.set("confusion", confusion(engine, model.probes.back(), features));
  if (!rings.recipe || rings.recipe->max_segments < 2) return;
  const PatternMaps maps = average_by_pattern(engine, *rings.recipe, features);
  analysis.set("patterns", pattern_analysis(maps));
  outcome.details.set("equation_3", equation_3_results(maps));
}

}  // namespace winding
