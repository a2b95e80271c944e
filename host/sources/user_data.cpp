#include "host/sources/user_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/methods/denoise/vectors.hpp"
#include "host/methods/method.hpp"
#include "host/sources/load_fields.hpp"
#include "host/system/profile_range.hpp"
#include "host/system/text.hpp"
#include "kernels/math/batches.hpp"

namespace winding {
namespace {

// Its only group holds the fields.
LoadedFields read_data(const Settings& settings) {
  const Input input = settings.data_input();
  FieldReader reader(input, reading_of(settings), FieldReader::Labels::read);
  if (method_for(settings).takes_empty_cells()) {
    LoadedFields loaded = load_fields(reader);
    only_group(loaded);
    return loaded;
  }
  LoadedFields loaded = load_fields(reader, RingModel{});
  if (loaded.groups.empty()) {
    throw InputError(fmt::format("{} has no ring to train on; the first has a {}", settings.data,
                                 reason_of(loaded.faults.begin()->second)));
  }
  if (loaded.groups.size() > 1) {
    const FieldGroup& first = loaded.groups[0];
    const FieldGroup& other = loaded.groups[1];
    throw InputError(
        fmt::format("training takes rings of one length, and {} has {} sites, {} has {}",
                    first.place, first.lattice.width, other.place, other.lattice.width));
  }
  return loaded;
}

// FNV-1a over words. It covers the rings as they were read, so a file may be saved in another form.
std::string checksum_of(const Samples& samples) {
  std::uint64_t sum = 0xCBF29CE484222325;
  const auto add = [&](auto word) {
    sum = (sum ^ std::bit_cast<std::uint32_t>(word)) * 0x100000001B3;
  };
  add(samples.shape.width);
  std::for_each(samples.values.begin(), samples.values.end(), add);
  std::for_each(samples.charges.begin(), samples.charges.end(), add);
  return fmt::format("{:016x}", sum);
}

DataFacts facts_of(const FieldGroup& fields, const Settings& settings) {
  const Samples& samples = fields.samples;
  const std::int64_t count = samples.count();
  const bool by_cells = method_for(settings).takes_empty_cells();  // then one large field will do
  const std::int64_t share = std::llround(settings.holdout * static_cast<double>(count));
  const bool is_split = settings.holdout > 0 && !(by_cells && count == 1);
  DataFacts facts{.sites = samples.shape.sites(),
                  .test_count = is_split ? std::max<std::int64_t>(share, 1) : 0,
                  .has_labels = !samples.charges.empty(),
                  .checksum = checksum_of(samples),
                  .lattice = fields.lattice};
  facts.train_count = count - facts.test_count;
  if (facts.train_count < 1) {
    throw InputError(fmt::format(
        "{} has {}, so --holdout {} leaves none to train on", settings.data,
        counted(count, std::string("usable ") + winding::facts_of(fields.lattice.kind).noun),
        settings.holdout));
  }
  for (const std::int32_t charge : samples.charges) {
    facts.largest_charge = std::max(facts.largest_charge, std::abs(charge));
  }
  std::int64_t full = 0;
  const auto size = static_cast<std::size_t>(fields.lattice.size());
  for (std::size_t first = 0; by_cells && first < samples.values.size(); first += size) {
    full += count_full_cells(fields.lattice, std::span(samples.values).subspan(first, size));
  }
  facts.train_sites = full / count * facts.train_count;
  return facts;
}

[[noreturn]] void refuse_changed(const Settings& settings) {
  throw InputError(settings.data +
                   " has changed since this run began to train on it; put the old data back or "
                   "name it with --data, or start a new run, with --init to keep the weights");
}

}  // namespace

Samples take_samples(Samples& all, std::int64_t taken_count, std::uint64_t seed) {
  const std::int64_t count = all.count();
  const Shuffle shuffle(seed, 0, count);
  const std::int64_t size = all.shape.size();
  const bool has_labels = !all.charges.empty();
  Samples taken{all.shape};
  taken.values.reserve(static_cast<std::size_t>(taken_count * size));
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto sample = all.values.begin() + i * size;
    if (shuffle(i) < taken_count) {
      taken.values.insert(taken.values.end(), sample, sample + size);
      if (has_labels) taken.charges.push_back(all.charges[i]);
      continue;
    }
    if (kept < i) std::copy(sample, sample + size, all.values.begin() + kept * size);
    if (has_labels) all.charges[kept] = all.charges[i];
    ++kept;
  }
  all.values.resize(static_cast<std::size_t>(kept * size));
  if (has_labels) all.charges.resize(static_cast<std::size_t>(kept));
  return taken;
}

Settings with_data_facts(Settings settings) {
  if (settings.data == kArrayData) require_data(settings);
  if (!settings.data.empty() && !settings.data_facts) {
    settings.data_facts = facts_of(read_data(settings).groups.front(), settings);
  }
  return settings;
}

void require_data(const Settings& settings) {
  if (settings.data.empty() || settings.array_data || fs::exists(settings.data)) return;
  throw InputError(
      settings.data == kArrayData
          ? "this run trains on an array; pass it again, or save it and give its path with --data"
          : settings.data + " is gone; if the data has moved, give its new path with --data");
}

Paths inputs_of(const Settings& settings) {
  Paths inputs;
  if (!settings.data.empty() && settings.data != kArrayData) {
    inputs = input_files(settings.data);
    inputs.insert(inputs.begin(), settings.data);
  }
  if (!settings.init.empty()) inputs.push_back(model_path(settings.init));
  return inputs;
}

void check_data(Checkpoint& checkpoint) {
  checkpoint.settings = with_data_facts(checkpoint.settings);
  const std::optional<DataFacts>& facts = checkpoint.settings.data_facts;
  if (!facts) return;
  if (!checkpoint.data_checksum.empty() && checkpoint.data_checksum != facts->checksum) {
    refuse_changed(checkpoint.settings);
  }
  checkpoint.data_checksum = facts->checksum;
}

UserSamples read_user_samples(TrainingRun& run) {
  const ProfileRange range("read data");
  const Settings& settings = run.settings();
  LoadedFields loaded = read_data(settings);
  const DataFacts facts = facts_of(loaded.groups.front(), settings);
  if (facts != settings.data_facts) refuse_changed(settings);
  say(fmt::format("data: {}; {} to train on and {} to test", input_summary(loaded.files),
                  facts.train_count, facts.test_count));
  if (!loaded.faults.empty()) say("  left out: " + fault_summary(loaded));
  run.data = {settings.data, facts};
  for (const auto& [number, fault] : loaded.faults) run.data->left_out[number] = reason_of(fault);

  // Files are often sorted, so the test samples are drawn by the seed.
  constexpr std::uint64_t kHoldoutStream = 2001;
  Samples& train = loaded.groups.front().samples;
  Samples test =
      take_samples(train, facts.test_count,
                   derived_seed(static_cast<std::uint64_t>(settings.seed), kHoldoutStream));
  return {std::move(train), std::move(test)};
}

RingSets ring_sets(TrainingRun& run, bool needs_training_set) {
  Engine& engine = run.engine();
  if (run.settings().data_facts) {
    UserSamples rings = read_user_samples(run);
    RingSets sets{engine.upload(std::move(rings.train)), {rings.test.shape}};
    if (rings.test.count() > 0) sets.test = engine.upload(std::move(rings.test));
    return sets;
  }
  const ProfileRange range("generate");
  const auto drawn = [&](Split split) {
    return engine.draw({.recipe = run.settings().kept_rings(split)}, 0);
  };
  return {needs_training_set ? drawn(Split::train) : Dataset{}, drawn(Split::test),
          run.settings().kept_rings(Split::test)};
}

}  // namespace winding
