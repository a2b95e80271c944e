#include "host/sources/load_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/lattice/fields.hpp"
#include "host/system/context.hpp"
#include "host/system/text.hpp"
#include "kernels/fields/ring_verdict.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

std::string noun_of(const InputFile& file) {
  return file.fields.kind == FieldKind::ring ? "ring" : "field";
}

std::int32_t label_of(const InputFile& file, std::int64_t number) {
  constexpr double kLargestLabel = 1000;
  const double label = file.labels[static_cast<std::size_t>(number)];
  if (!(std::abs(label) <= kLargestLabel && std::abs(label - std::round(label)) < 1e-3)) {
    throw InputError(
        fmt::format("{}: the charge of {} {} is {}, and must be a whole number within ±{}",
                    file.name(), noun_of(file), number, label, kLargestLabel));
  }
  return static_cast<std::int32_t>(std::lround(label));
}

void require_closed_rings(const InputFile& file, const InputFile& first) {
  if (file.fields.kind != FieldKind::ring) {
    throw InputError(
        file.place + " holds " + input_summary({file}) +
        ", and this model takes rings; `winding denoise` trains one for o3 and cpn fields");
  }
  if (file.fields.open) {
    throw InputError(file.place + " is read as open paths, and a model takes closed rings only");
  }
  if (file.labels.empty() != first.labels.empty()) {
    throw InputError(fmt::format("only one of {} and {} has charges; label all files, or none",
                                 first.name(), file.name()));
  }
}

// Amplitudes that are 1 to float's rounding keep their bits, so exported rings read back the same.
Verdict normalize_ring(std::span<float> ring) {
  const auto sites = static_cast<int>(ring.size() / 2);
  float* re = ring.data();
  float* im = re + sites;
  int others = 0;  // this loop vectorises, and mostly spares the next
  for (int i = 0; i < sites; ++i) {
    others += std::abs(re[i] * re[i] + im[i] * im[i] - 1) < 9e-6F ? 0 : 1;
  }
  if (others == 0) return {};
  for (int i = 0; i < sites; ++i) {
    const double squared = double{re[i]} * re[i] + double{im[i]} * im[i];
    if (std::abs(squared - 1) < 1e-5) continue;
    if (!std::isnormal(squared)) {
      return {.site = i, .doubt = squared == 0 ? Doubt::zero_vector : Doubt::not_finite};
    }
    re[i] = static_cast<float>(re[i] / std::sqrt(squared));
    im[i] = static_cast<float>(im[i] / std::sqrt(squared));
  }
  return {};
}

Verdict find_nan(std::span<const float> field, const FieldSet& set) {
  const auto fault = std::ranges::find_if(field, [](float value) { return !std::isfinite(value); });
  if (fault == field.end()) return {};
  Verdict verdict{.doubt = Doubt::not_finite};
  verdict.place_at(static_cast<int>((fault - field.begin()) % set.shape.sites()), set.lattice());
  return verdict;
}

void append_with_length(std::vector<float>& values, std::span<const float> ring, int wanted,
                        const InputFile& file) {
  const int sites = file.fields.shape.width;
  const float* re = ring.data();
  const float* im = re + sites;
  const bool repeats = std::hypot(re[sites - 1] - re[0], im[sites - 1] - im[0]) < kSamePhase;
  if (wanted != sites + 1 && !(wanted == sites - 1 && repeats)) {
    throw InputError(
        fmt::format("{} has rings of {} sites, and the model takes {}", file.place, sites, wanted));
  }
  for (const float* part : {re, im}) {
    values.insert(values.end(), part, part + std::min(sites, wanted));
    if (wanted > sites) values.push_back(part[0]);
  }
}

// With room for `set.count` more fields, which are to be stored as `set` says.
FieldGroup& group_for(LoadedFields& loaded, const InputFile& file, const FieldSet& set) {
  auto group = std::ranges::find(loaded.groups, set.lattice(), &FieldGroup::lattice);
  if (group == loaded.groups.end()) {
    group = loaded.groups.insert(group, {set.lattice(), {set.shape}, {}, file.place});
  }
  group->guesses.boundary |= set.is_boundary_guessed;
  group->guesses.unit |= set.is_unit_guessed;
  const std::size_t count = group->numbers.size() + static_cast<std::size_t>(set.count);
  if (count > group->numbers.capacity()) {
    // Doubling keeps a folder of many files from being copied for each.
    const std::size_t room = std::max(count, 2 * group->numbers.size());
    require_room(static_cast<double>(count) * (set.shape.size() + 3) * sizeof(float), file.place);
    group->numbers.reserve(room);
    group->samples.values.reserve(room * set.shape.size());
  }
  return *group;
}

}  // namespace

LoadedFields load_fields(FieldReader& reader, std::optional<RingModel> model,
                         const Pieces& pieces) {
  LoadedFields loaded;
  FieldGroup* group = nullptr;  // of the file in hand
  const auto hand_over = [&](FieldGroup& full) {
    if (!pieces.take || full.numbers.empty()) return;
    pieces.take(full);
    full.samples.values.clear();
    full.numbers.clear();
    full.ring_verdicts.clear();
  };
  for (FieldBatch batch; reader.next(batch); stop_if_asked()) {
    const InputFile& file = reader.files().back();
    if (batch.first == file.first) group = nullptr;
    if (model) require_closed_rings(file, reader.files().front());
    FieldSet stored = file.fields;
    if (pieces.take) stored.count = 0;
    if (model && model->sites > 0) stored.shape.width = model->sites;
    const std::int64_t size = file.fields.shape.size();
    const std::vector<Verdict> verdicts = file.fields.kind == FieldKind::ring
                                              ? verdicts_of(cpu_workers(1), file.fields.lattice(),
                                                            batch.values, {}, file.fields.guesses())
                                              : std::vector<Verdict>();
    for (std::int64_t i = 0; i < batch.fields.count; ++i) {
      const std::span<float> field = std::span(batch.values).subspan(i * size, size);
      const Verdict fault = model ? normalize_ring(field) : find_nan(field, file.fields);
      if (fault.doubt != Doubt::none) {
        loaded.faults[batch.first + i] = fault;
        continue;
      }
      if (group == nullptr) group = &group_for(loaded, file, stored);
      Samples& samples = group->samples;
      if (stored.shape == file.fields.shape) {
        samples.values.insert(samples.values.end(), field.begin(), field.end());
      } else {
        append_with_length(samples.values, field, stored.shape.width, file);
      }
      group->numbers.push_back(batch.first + i);
      if (!verdicts.empty()) group->ring_verdicts.push_back(verdicts[i]);
      if (!file.labels.empty()) {
        samples.charges.push_back(label_of(file, batch.first + i - file.first));
      }
    }
    if (group != nullptr && group->samples.values.size() >= pieces.values) hand_over(*group);
  }
  for (FieldGroup& each : loaded.groups) {
    hand_over(each);
    if (each.samples.charges.size() != each.numbers.size()) each.samples.charges.clear();
    // The reader leaves a ring its amplitudes, on which the verdict on its charge depends.
    if (!model && each.lattice.kind == FieldKind::ring) {
      normalize_fields(cpu_workers(1), each.lattice, each.samples.values);
    }
  }
  loaded.files = reader.files();
  return loaded;
}

FieldGroup& only_group(LoadedFields& loaded) {
  require_alike(loaded.files, "a set of fields");
  if (loaded.faults.empty()) return loaded.groups.front();
  const auto& [number, fault] = *loaded.faults.begin();
  const InputFile& file =
      *std::prev(std::ranges::upper_bound(loaded.files, number, {}, &InputFile::first));
  throw InputError(fmt::format("{}, field {}: {}; an empty cell must be a zero vector", file.place,
                               number - file.first, reason_of(fault)));
}

std::string fault_summary(const LoadedFields& loaded) {
  const auto& [number, fault] = *loaded.faults.begin();
  const auto count = std::ssize(loaded.faults);
  const std::string noun = noun_of(loaded.files.front());
  return fmt::format("{} that cannot be read, {}{} {}: {}", counted(count, noun),
                     count > 1 ? "such as " : "", noun, number, reason_of(fault));
}

}  // namespace winding
