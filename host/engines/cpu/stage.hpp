// One or more layers of a plan, run forward and backward on a tile of rows by one thread.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "host/engines/cpu/processor.hpp"

namespace winding::cpu {

struct Tile {
  int rows = 0;
  const float* parameters = nullptr;  // in the engine's order
  bool is_training = false;
  std::int64_t step = 0;
  int first_row = 0;  // within the step's batch
};

// Buffers whose contents no stage needs after its call. Sharing them saves cache.
class Scratch {
 public:
  // Buffers of one size and `use` are the same.
  Buffer take(Index size, int use) { return buffers_.try_emplace({size, use}, size).first->second; }

 private:
  std::map<std::pair<Index, int>, Buffer> buffers_;
};

// What a stage must know of the network around it.
struct Setting {
  int rows = 0;      // the most in a tile
  Index offset = 0;  // of its parameters, in the engine's order
  bool is_trained = false;
  bool passes_gradient = false;  // to its input
};

// Values and gradients are (rows, pitch_of(shape)).
class alignas(kUnsharedBytes) Stage {
 public:
  virtual ~Stage() = default;

  // With padding: a multiple of kLine.
  [[nodiscard]] virtual Index parameter_count() const { return 0; }
  // Appends where each of its layer's parameters lies in the engine's order.
  virtual void locate(std::vector<Index>& /*places*/) const {}

  virtual void forward(const Tile& tile, const float* in, float* out) = 0;

  struct Flow {
    const float* in;
    const float* out;  // for gates alone: a later gate or the loss may write over any other's
    float* out_gradient;
    float* in_gradient;  // null if it passes none
  };
  // The sink may update the weights, so their gradient comes after the input's.
  virtual void backward(const Tile& tile, const Flow& flow, const Sink& sink) = 0;
};

}  // namespace winding::cpu
