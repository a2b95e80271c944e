#include "host/engines/cpu/axis.hpp"

#include <algorithm>

namespace winding::cpu {
namespace {

// A layer along one axis: output o reads the inputs o·stride + k·dilation − before.
struct Line {
  Line(const Layer& layer, Along along) {
    const auto pick = [along](const auto& pair) {
      return along == Along::width ? pair.width : pair.height;
    };
    in = pick(layer.in);
    out = pick(layer.out);
    size = pick(layer.window.size);
    stride = pick(layer.window.stride);
    dilation = pick(layer.window.dilation);
    before = pick(layer.padding_before());
    is_circular = layer.window.padding == Padding::circular;
    lanes = along == Along::width ? kernels().lanes : 1;
  }

  [[nodiscard]] int padded(int site, int length) const {
    if (is_circular) return (site % length + length) % length;
    return site >= 0 && site < length ? site : kNowhere;
  }

  int in, out, size, stride, dilation, before, lanes;
  bool is_circular;
};

}  // namespace

Axis forward_axis(const Layer& layer, Along along) {
  const Line line(layer, along);
  Axis axis{.count = round_up(line.out, line.lanes), .phases = {{}}};
  const int reach = (line.size - 1) * line.dilation;
  const int length = round_up(axis.count + reach / line.stride, line.lanes);
  for (int remainder = 0; remainder < std::min(line.stride, reach + 1); ++remainder) {
    for (int q = 0; q < length; ++q) {
      const bool is_read = q < line.out + reach / line.stride;
      axis.staged.push_back(
          is_read ? line.padded(q * line.stride + remainder - line.before, line.in) : kNowhere);
    }
  }
  for (int k = 0; k < line.size; ++k) {
    const int shift = k * line.dilation;
    axis.phases[0].push_back({k, shift % line.stride * length + shift / line.stride});
  }
  for (int o = 0; o < line.out; ++o) axis.results.push_back(o);
  return axis;
}

Axis backward_axis(const Layer& layer, Along along) {
  const Line line(layer, along);
  // Round a circle that the stride does not divide, remainders change. There the gradient is
  // staged with zeros between its values, and read at stride 1.
  const int phases = line.is_circular && line.in % line.stride != 0 ? 1 : line.stride;
  const int spacing = line.stride / phases;
  const int per_phase = ceil_div(line.in, phases);
  Axis axis{.count = round_up(per_phase, line.lanes)};
  axis.phases.resize(phases);
  const int lowest = (line.before - (line.size - 1) * line.dilation) / phases;
  const int highest = (line.before + phases - 1) / phases;
  for (int phase = 0; phase < phases; ++phase) {
    for (int k = 0; k < line.size; ++k) {
      const int shift = phase + line.before - k * line.dilation;
      if (shift % phases == 0) axis.phases[phase].push_back({k, shift / phases - lowest});
    }
  }
  for (int q = 0; q < round_up(axis.count + highest - lowest, line.lanes); ++q) {
    const int site =
        q + lowest < per_phase + highest ? line.padded(q + lowest, per_phase) : kNowhere;
    axis.staged.push_back(site != kNowhere && site % spacing == 0 ? site / spacing : kNowhere);
  }
  for (int i = 0; i < line.in; ++i) axis.results.push_back(i % phases * axis.count + i / phases);
  return axis;
}

}  // namespace winding::cpu
