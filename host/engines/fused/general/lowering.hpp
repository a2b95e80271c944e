// Turns a plan's layers and loss into operations, forward and backward, for no device in
// particular.
#pragma once

#include <vector>

#include "host/engines/fused/general/parameters.hpp"

namespace winding::fused::general {

enum class Goal {
  outputs,
  loss,  // or, for a mirrored pair, both views' z as outputs
  step,
};

// A tensor that has no place in memory yet.
struct Value {
  Shape shape;
  bool is_packed = false;  // a dense layer reads it, so its sites may have no gaps
  bool is_rectified = false;

  [[nodiscard]] std::int64_t chunks() const {
    return std::int64_t{chunks_of(shape.channels)} * shape.sites();
  }
};

// An operation, with its tensors as numbers among the values.
struct Node {
  Op op;
  int in = kNone;
  int out = kNone;
  int side = kNone;
  int gate = kNone;
  bool joins_previous = false;  // it needs nothing that the node before it writes
  bool is_loss = false;
};

struct Table {
  Stencil stencil;
  int offset = 0;  // in ints
};

struct Lowered {
  std::vector<Value> values;
  std::vector<Node> nodes;    // in their order; any pair_loss needs all rows of the nodes before it
  std::vector<Node> updates;  // one for each layer with weights, in the order of their gradients
  Parameters parameters;      // the same for every goal
  std::vector<Table> tables;
  std::int64_t table_chunks = 0;
  int views = 1;  // rows for each sample
};

Lowered lower(const Plan& plan, Goal goal);

}  // namespace winding::fused::general
