// A plan as the layer list of model.npz.
#include "host/io/model_file.hpp"

namespace winding {
namespace {

constexpr std::size_t kMostLayers = 256;  // a dropout mask's address has eight bits for the layer
constexpr int kWidestWindow = 1 << 12;
constexpr int kLargestShape = 1 << 30;

template <typename Enum>
Enum named(const Json& json) {
  for (int number = 0; const char* name = name_of(static_cast<Enum>(number)); ++number) {
    if (name == json.text()) return static_cast<Enum>(number);
  }
  json.refuse("a name that this version knows, not " + json.dump());
}

// Sizes are stored in C order, with a depth only where it is not 1. Views lie one after another,
// and so multiply the outermost size.
Json to_json(Shape shape) {
  if (shape.depth == 1) return std::vector{shape.channels, shape.lines(), shape.width};
  return std::vector{shape.channels, shape.views * shape.depth, shape.height, shape.width};
}

Json to_json(Extent extent) {
  if (extent.depth == 1) return std::vector{extent.height, extent.width};
  return std::vector{extent.depth, extent.height, extent.width};
}

// `count` sizes, or one more.
std::vector<int> sizes(const Json& json, std::size_t count, int largest) {
  std::vector<int> list;
  double product = 1;
  for (const Json& item : json.items()) {
    product *= list.emplace_back(static_cast<int>(item.integer(1, largest)));
  }
  if (list.size() < count || list.size() > count + 1 || product > kLargestShape) {
    json.refuse(std::to_string(count) + " or " + std::to_string(count + 1) +
                " sizes whose product is at most 2^30");
  }
  return list;
}

Shape shape_from(const Json& json, int views = 1) {
  std::vector<int> list = sizes(json, 3, kLargestShape);
  if (list[1] % views != 0) json.refuse("the shape of a pair of views");
  list[1] /= views;
  if (list.size() == 3) return {list[0], list[1], list[2], 1, views};
  return {list[0], list[2], list[3], list[1], views};
}

Extent extent_from(const Json& json) {
  const std::vector<int> list = sizes(json, 2, kWidestWindow);
  return list.size() == 2 ? Extent{list[0], list[1]} : Extent{list[1], list[2], list[0]};
}

Json to_json(const Layer& layer) {
  const bool convolves = layer.kind == LayerKind::convolution;
  const Window& window = layer.window;
  Json json = Json::object({{"kind", name_of(layer.kind)}});
  if (!layer.name.empty()) json.set("name", layer.name);
  json.set("out", to_json(layer.out));
  if (layer.kind == LayerKind::dropout) json.set("share", layer.drop_share);
  if (convolves || window != Window{}) json.set("size", to_json(window.size));
  if (convolves) json.set("stride", to_json(window.stride));
  if (convolves || layer.kind == LayerKind::overlaps) {
    json.set("dilation", to_json(window.dilation));
  }
  if (convolves) json.set("padding", name_of(window.padding));
  return json;
}

void append_layer(Plan& plan, const Json& json) {
  Layer layer{.kind = named<LayerKind>(json.at("kind")), .out = shape_from(json.at("out"))};
  const bool convolves = layer.kind == LayerKind::convolution;
  Window& window = layer.window;
  if (layer.bias_count() > 0) layer.name = json.at("name").text();
  if (layer.kind == LayerKind::dropout) {
    const double share = json.at("share").number();
    if (!(share >= 0 && share < 1)) json.at("share").refuse("a share below 1");
    layer.drop_share = static_cast<float>(share);
  }
  if (json.has("size")) window.size = extent_from(json.at("size"));
  if (convolves) window.stride = extent_from(json.at("stride"));
  if (convolves || layer.kind == LayerKind::overlaps) {
    window.dilation = extent_from(json.at("dilation"));
  }
  if (convolves) window.padding = named<Padding>(json.at("padding"));
  const std::string out = to_json(plan.add(layer).output()).dump();
  if (out != to_json(layer.out).dump()) json.at("out").refuse(out);
}

// Where a file does not say, the decoder starts at the layer with one of these names.
std::optional<std::size_t> implied_decoder_start(const Plan& plan) {
  for (std::size_t place = 0; place < plan.layers.size(); ++place) {
    const std::string& name = plan.layers[place].name;
    if (name == "dense1" || name == "decoder1") return place;
  }
  return std::nullopt;
}

}  // namespace

Json plan_to_json(const Plan& plan) {
  Json layers = Json::array();
  for (const Layer& layer : plan.layers) layers.push(to_json(layer));
  Json json = Json::object({{"input", to_json(plan.input)},
                            {"layers", layers},
                            {"loss", name_of(plan.loss)},
                            {"lowest_charge", plan.lowest_charge}});
  if (plan.decoder_start != implied_decoder_start(plan)) {
    json.set("decoder_start", plan.decoder_start.value_or(plan.layers.size()));
  }
  return json;
}

Plan plan_from_json(const Json& json) {
  const Loss loss = named<Loss>(json.at("loss"));
  Plan plan{.input = shape_from(json.at("input"), loss == Loss::mirrored_pair ? 2 : 1),
            .loss = loss,
            .lowest_charge =
                static_cast<int>(json.at("lowest_charge").integer(-kLargestShape, kLargestShape))};
  const std::vector<Json> layers = json.at("layers").items();
  if (layers.empty() || layers.size() > kMostLayers) json.at("layers").refuse("1 to 256 layers");
  for (const Json& layer : layers) append_layer(plan, layer);
  if (!json.has("decoder_start")) {
    plan.decoder_start = implied_decoder_start(plan);
  } else if (const auto start = json.at("decoder_start").integer(0, std::ssize(layers));
             start < std::ssize(layers)) {
    plan.decoder_start = start;
  }
  return plan;
}

}  // namespace winding
