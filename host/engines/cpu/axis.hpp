// One axis of a convolution, recast so that neighbouring results read neighbouring values.
//
// The source is first copied to a staged form, which holds the padding and sorts the sites by their
// remainder under the stride. No kernel then knows of edges, strides or dilations.
#pragma once

#include <vector>

#include "host/engines/cpu/remap.hpp"

namespace winding::cpu {

struct Axis {
  struct Tap {
    int weight;  // its place in the window
    int staged;  // what the first result reads; result q reads q places further on
  };

  Origins staged;                        // of each staged place, in the source
  int count = 0;                         // results in a phase, rounded up to whole vectors
  std::vector<std::vector<Tap>> phases;  // results q·phases + p take the taps of phase p
  Origins results;                       // of each true result, among (phases, count)
};

enum class Along { height, width };

Axis forward_axis(const Layer& layer, Along along);
// From the output's gradient to the input's.
Axis backward_axis(const Layer& layer, Along along);

}  // namespace winding::cpu
