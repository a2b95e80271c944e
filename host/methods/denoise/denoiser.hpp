// A trained masked autoencoder, applied to fields on any lattice.
#pragma once

#include <span>
#include <vector>

#include "host/io/model_file.hpp"
#include "host/methods/denoise/vectors.hpp"

namespace winding {

inline bool is_denoiser(const Model& model) { return model.network.plan.loss == Loss::masked; }

// A field's charge after smoothing.
struct DenoisedCharge {
  Verdict verdict;
  float confidence = 0;  // the share of partly hidden copies that give it too; 0 if it is in doubt
};

enum class Confidence { skipped, measured };

// Fields are as in host/lattice/fields.hpp. Empty cells, and cells that are not finite, stay as
// they are. Each field's result is its own, whatever else is in the batch.
class Denoiser {
 public:
  // The engine must outlive it, and the workers be those of that engine, whose memory they share.
  // Throws InputError if the model is no denoiser.
  Denoiser(Engine& engine, FieldWorkers workers, Model model);

  // The plans that an engine will see, on the lattice that they were trained on.
  static std::vector<Plan> plans_of(const Model& model);

  // In place. Returns the charges before rounding, (count, passes + 1), from those before any pass.
  // Throws InputError for fields of another kind than the model's.
  std::vector<double> smooth(const Lattice& lattice, int passes, std::span<float> fields) const;

  // After one pass, which changes `fields`. A confidence doubles the work, and is 0 if skipped.
  std::vector<DenoisedCharge> read(const Lattice& lattice, std::span<float> fields,
                                   Confidence confidence = Confidence::measured) const;

 private:
  class Batch;

  void require_fit(const Lattice& lattice) const;

  Engine& engine_;
  FieldWorkers workers_;
  Model model_;
};

}  // namespace winding
