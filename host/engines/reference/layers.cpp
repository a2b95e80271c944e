// Every layer and loss, forward and backward, on one sample.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "host/engines/reference/network.hpp"
#include "kernels/math/dropout.hpp"
#include "winding/errors.hpp"

namespace winding::reference {
namespace {

// From the axis whose sites lie next to each other.
constexpr std::array kAxes{std::pair{&Shape::width, &Extent::width},
                           std::pair{&Shape::height, &Extent::height},
                           std::pair{&Shape::depth, &Extent::depth}};

// The input site that one tap of an output site's window reads, or −1 in zero padding.
int tap_site(const Layer& layer, Extent before, int site, int tap) {
  const auto& [size, stride, dilation, padding] = layer.window;
  int source = 0;
  int pitch = 1;
  for (const auto& [sites, axis] : kAxes) {
    const int length = layer.in.*sites;
    const int start = site % (layer.out.*sites) * (stride.*axis) - before.*axis;
    int at = start + tap % (size.*axis) * (dilation.*axis);
    if (padding == Padding::circular) at = (at % length + length) % length;
    if (at < 0 || at >= length) return -1;
    source += at * pitch;
    pitch *= length;
    site /= layer.out.*sites;
    tap /= size.*axis;
  }
  return source + site * pitch;  // what is left of `site` is its view
}

// Calls visit(output site, input site, tap) for every tap that reads a site.
template <class Visit>
void for_each_tap(const Layer& layer, Visit visit) {
  const Extent before = layer.padding_before();
  for (int site = 0; site < layer.out.sites(); ++site) {
    for (int tap = 0; tap < layer.window.size.sites(); ++tap) {
      const int source = tap_site(layer, before, site, tap);
      if (source >= 0) visit(site, source, tap);
    }
  }
}

// A dense layer has a bias for each output, and a convolution one for each channel.
template <class Visit>
void for_each_bias(const Layer& layer, Visit visit) {
  const auto biases = static_cast<int>(layer.bias_count());
  if (biases == 0) return;
  const std::size_t first = layer.bias_offset();
  for (int o = 0; o < layer.out.size(); ++o) visit(o, first + o / (layer.out.size() / biases));
}

int pool_winner(const Layer& layer, int unit, const Vector& in) {
  const std::vector<int> window = pool_window(layer, unit);
  int winner = window.front();
  for (const int place : window) {
    if (in[place] > in[winner] || std::isnan(in[place])) winner = place;
  }
  return winner;
}

int spread_source(const Layer& layer, int unit) {
  const int factor = layer.window.size.width;
  const int c = unit / layer.out.sites();
  const int line = unit % layer.out.sites() / layer.out.width;
  const int x = unit % layer.out.width;
  return (c * factor + x % factor) * layer.in.sites() + line * layer.in.width + x / factor;
}

// Calls visit(channel·sites + site, the same at the neighbour, tap·sites + site) for every
// neighbour in the window of a field of `channels`.
template <class Visit>
void for_each_neighbour(const Layer& layer, int channels, Visit visit) {
  const int sites = layer.in.sites();
  for_each_tap(layer, [&](int site, int neighbour, int tap) {
    for (int c = 0; c < channels; ++c) {
      visit(c * sites + site, c * sites + neighbour, tap * sites + site);
    }
  });
}

// The chance of k heads in size − 1 tosses.
double binomial(int size, int k) {
  return std::tgamma(size) / std::tgamma(k + 1) / std::tgamma(size - k) / std::exp2(size - 1);
}

// What dropout multiplies each unit by.
Vector dropout_factors(const Layer& layer, std::uint32_t place, std::optional<MaskAddress> mask) {
  Vector factors(layer.out.size(), 1);
  if (!mask) return factors;
  const Dropout dropout{mask->seed, place, layer.drop_share};
  RandomBits kept{};
  for (int o = 0; o < std::ssize(factors); ++o) {
    if (o % kUnitsPerMask == 0) kept = dropout.kept(mask->step, mask->row, o / kUnitsPerMask);
    factors[o] = is_kept(kept, o) ? 1 / (1 - static_cast<double>(layer.drop_share)) : 0;
  }
  return factors;
}

// Defines every layer, by the terms that add up to its outputs, biases apart. It calls
//   product(o, i, w)         for a term weights[w]·in[i] of output o, and
//   term(o, i, value, slope) for any other, where `slope` is its derivative by in[i].
template <class Product, class Term>
void for_each_term(const Trace& trace, std::size_t place, Product product, Term term) {
  const Layer& layer = trace.plan.layers[place];
  const Vector& in = trace.values[place];
  const int ins = layer.in.size();
  const int outs = layer.out.size();
  const int in_sites = layer.in.sites();
  const int out_sites = layer.out.sites();
  const Extent size = layer.window.size;
  const auto linear = [&](int o, int i, double factor) { term(o, i, factor * in[i], factor); };
  switch (layer.kind) {
    case LayerKind::convolution:
      return for_each_tap(layer, [&, taps = size.sites()](int site, int source, int tap) {
        for (int c = 0; c < layer.in.channels; ++c) {
          for (int filter = 0; filter < layer.out.channels; ++filter) {
            product(filter * out_sites + site, c * in_sites + source,
                    (filter * layer.in.channels + c) * taps + tap);
          }
        }
      });
    case LayerKind::dense:
      for (int o = 0; o < outs; ++o) {
        for (int i = 0; i < ins; ++i) product(o, i, o * ins + i);
      }
      return;
    case LayerKind::relu:
      for (int o = 0; o < outs; ++o) {
        if (in[o] > 0 || std::isnan(in[o])) linear(o, o, 1);
      }
      return;
    case LayerKind::max_pool:
      for (int o = 0; o < outs; ++o) linear(o, pool_winner(layer, o, in), 1);
      return;
    case LayerKind::dropout: {
      const Vector factors = dropout_factors(layer, static_cast<std::uint32_t>(place), trace.mask);
      for (int o = 0; o < outs; ++o) {
        if (factors[o] != 0) linear(o, o, factors[o]);
      }
      return;
    }
    case LayerKind::sum_sites:
      for (int i = 0; i < ins; ++i) linear(i / in_sites, i, 1);
      return;
    case LayerKind::spread:
      for (int o = 0; o < outs; ++o) linear(o, spread_source(layer, o), 1);
      return;
    // A hide and overlaps are not linear in their input, but no gradient passes through them.
    case LayerKind::hide:
      for (int o = 0; o < outs; ++o) linear(o, o, in[outs + o % out_sites]);
      return;
    case LayerKind::blur:
      return for_each_neighbour(layer, layer.in.channels, [&](int here, int there, int weight) {
        const int tap = weight / in_sites;
        linear(here, there,
               binomial(size.height, tap / size.width) * binomial(size.width, tap % size.width));
      });
    case LayerKind::overlaps:
      return for_each_neighbour(layer, layer.in.channels, [&](int here, int there, int weight) {
        linear(weight, here, in[there]);
      });
    case LayerKind::mix: {
      const Vector& mixed = trace.values[trace.plan.place_of(LayerKind::overlaps)];
      return for_each_neighbour(layer, layer.out.channels, [&](int here, int there, int weight) {
        linear(here, weight, mixed[there]);
      });
    }
  }
}

SampleLoss mean_squared_error(const Vector& out, const Vector& target) {
  if (out.size() != target.size()) throw InputError("the model's outputs do not fit its loss");
  const auto count = static_cast<double>(out.size());
  SampleLoss loss{0, Vector(out.size())};
  for (std::size_t i = 0; i < out.size(); ++i) {
    loss.value += (out[i] - target[i]) * (out[i] - target[i]) / count;
    loss.by_out[i] = 2 * (out[i] - target[i]) / count;
  }
  return loss;
}

SampleLoss masked_loss(const Vector& out, const Vector& in) {
  const std::size_t sites = in.size() - out.size();
  std::vector<std::size_t> hidden;
  Vector found;
  Vector wanted;
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (in[out.size() + i % sites] > 0) continue;
    hidden.push_back(i);
    found.push_back(out[i]);
    wanted.push_back(in[i]);
  }
  const SampleLoss part = mean_squared_error(found, wanted);
  SampleLoss loss{part.value, Vector(out.size())};
  for (std::size_t k = 0; k < hidden.size(); ++k) loss.by_out[hidden[k]] = part.by_out[k];
  return loss;
}

SampleLoss softmax_loss(const Vector& scores, int charge, int lowest_charge) {
  const int label = charge - lowest_charge;
  if (label < 0 || label >= static_cast<int>(scores.size())) {
    throw InputError("the charge " + std::to_string(charge) + " is not among the probe's classes");
  }
  const double top = *std::max_element(scores.begin(), scores.end());
  double total = 0;
  for (const double score : scores) total += std::exp(score - top);
  SampleLoss loss{top - scores[label] + std::log(total), {}};
  for (const double score : scores) loss.by_out.push_back(std::exp(score - top) / total);
  loss.by_out[label] -= 1;
  return loss;
}

std::array<double, 2> view_sums(const Vector& out) {
  std::array<double, 2> sums{};
  for (std::size_t i = 0; i < out.size(); ++i) sums.at(2 * i / out.size()) += out[i];
  return sums;
}

// The derivative includes the sample's effect on the other samples' losses.
SampleLoss mirrored_pair_loss(const Vector& out, const BatchMeans& batch) {
  const std::array<double, 2> z = view_sums(out);
  const double sum = z[0] + z[1];
  const double sign = sum == 0 ? 0 : std::copysign(1.0, sum);
  const double square = batch.square + 1e-12;
  SampleLoss loss{std::abs(sum) / std::sqrt(square), Vector(out.size())};
  for (std::size_t i = 0; i < out.size(); ++i) {
    loss.by_out[i] = sign * std::pow(square, -0.5) -
                     0.5 * batch.gap * std::pow(square, -1.5) * z.at(2 * i / out.size());
  }
  return loss;
}

}  // namespace

std::vector<int> pool_window(const Layer& layer, int unit) {
  const int first = unit / layer.out.sites() * layer.in.sites();
  std::vector<int> window(layer.window.size.sites());
  for (int tap = 0; tap < std::ssize(window); ++tap) {
    window[tap] = first + tap_site(layer, {0, 0, 0}, unit % layer.out.sites(), tap);
  }
  return window;
}

Trace forward(Trace trace) {
  for (std::size_t place = trace.values.size() - 1; place < trace.plan.layers.size(); ++place) {
    const Layer& layer = trace.plan.layers[place];
    const View weights = trace.parameters.subspan(layer.offset);
    const Vector& in = trace.values[place];
    Vector out(layer.out.size());
    for_each_bias(layer, [&](int o, std::size_t bias) { out[o] = trace.parameters[bias]; });
    for_each_term(
        trace, place, [&](int o, int i, int w) { out[o] += weights[w] * in[i]; },
        [&](int o, int /*i*/, double value, double /*slope*/) { out[o] += value; });
    trace.values.push_back(std::move(out));
  }
  return trace;
}

void backward(const Trace& trace, Vector by_out, Vector& gradient) {
  for (std::size_t place = trace.plan.layers.size(); place-- > 0;) {
    const Layer& layer = trace.plan.layers[place];
    const Vector& in = trace.values[place];
    Vector by_in(in.size());
    for_each_bias(layer, [&](int o, std::size_t bias) { gradient[bias] += by_out[o]; });
    for_each_term(
        trace, place,
        [&, first = layer.offset](int o, int i, int w) {
          gradient[first + w] += by_out[o] * in[i];
          by_in[i] += by_out[o] * trace.parameters[first + w];
        },
        [&](int o, int i, double /*value*/, double slope) { by_in[i] += slope * by_out[o]; });
    by_out = std::move(by_in);
  }
}

void BatchMeans::add(const Vector& out, double share) {
  const auto [z, mirrored] = view_sums(out);
  gap += share * std::abs(z + mirrored);
  square += share * (z * z + mirrored * mirrored) / 2;
}

SampleLoss loss_of(const Plan& plan, const Vector& in, const Vector& out, int charge,
                   const BatchMeans& batch) {
  switch (plan.loss) {
    case Loss::reconstruction:
      return mean_squared_error(out, in);
    case Loss::cross_entropy:
      return softmax_loss(out, charge, plan.lowest_charge);
    case Loss::charge_error:
      return mean_squared_error(out, {static_cast<double>(charge)});
    case Loss::mirrored_pair:
      return mirrored_pair_loss(out, batch);
    case Loss::masked:
      return masked_loss(out, in);
  }
  __builtin_unreachable();
}

}  // namespace winding::reference
