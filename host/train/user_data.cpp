#include "host/train/user_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/core/profile_range.hpp"
#include "host/core/text.hpp"
#include "host/input/model_input.hpp"
#include "kernels/math/shuffle.hpp"

namespace winding {
namespace {

ModelInput read_data(const Settings& settings) {
  ModelInput input =
      read_model_input(settings.data, reading_of(settings), 0, FieldReader::Labels::read);
  if (input.groups.empty()) {
    throw InputError(fmt::format("{} has no ring to train on; the first has a {}", settings.data,
                                 reason_of(input.faults.begin()->second)));
  }
  if (input.groups.size() > 1) {
    const RingGroup& first = input.groups[0];
    const RingGroup& other = input.groups[1];
    throw InputError(fmt::format(
        "training takes rings of one length, and {} has {} sites, {} has {}", first.place,
        first.samples.shape.width, other.place, other.samples.shape.width));
  }
  return input;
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

DataFacts facts_of(const Samples& samples, const Settings& settings) {
  const std::int64_t count = samples.count();
  const std::int64_t share = std::llround(settings.holdout * static_cast<double>(count));
  DataFacts facts{.sites = samples.shape.width,
                  .test_count = settings.holdout > 0 ? std::max<std::int64_t>(share, 1) : 0,
                  .has_labels = !samples.charges.empty(),
                  .checksum = checksum_of(samples)};
  facts.train_count = count - facts.test_count;
  if (facts.train_count < 1) {
    throw InputError(fmt::format("{} has {}, so --holdout {} leaves none to train on",
                                 settings.data, counted(count, "usable ring"), settings.holdout));
  }
  for (const std::int32_t charge : samples.charges) {
    facts.largest_charge = std::max(facts.largest_charge, std::abs(charge));
  }
  return facts;
}

[[noreturn]] void refuse_changed(const Settings& settings) {
  throw InputError(settings.data +
                   " has changed since this run began to train on it; put the old rings back, or "
                   "start a new run, with --init to keep the weights");
}

// Files are often sorted, so the test rings are drawn by the seed. Both sets keep the file's order.
Samples take_test_rings(Samples& all, std::int64_t test_count, std::uint64_t seed) {
  constexpr std::uint64_t kHoldoutStream = 2001;
  const std::int64_t count = all.count();
  const Shuffle shuffle(derived_seed(seed, kHoldoutStream), 0, count);
  const std::int64_t size = all.shape.size();
  const bool has_labels = !all.charges.empty();
  Samples test{all.shape};
  test.values.reserve(static_cast<std::size_t>(test_count * size));
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto ring = all.values.begin() + i * size;
    if (shuffle(i) < test_count) {
      test.values.insert(test.values.end(), ring, ring + size);
      if (has_labels) test.charges.push_back(all.charges[i]);
      continue;
    }
    if (kept < i) std::copy(ring, ring + size, all.values.begin() + kept * size);
    if (has_labels) all.charges[kept] = all.charges[i];
    ++kept;
  }
  all.values.resize(static_cast<std::size_t>(kept * size));
  if (has_labels) all.charges.resize(static_cast<std::size_t>(kept));
  return test;
}

}  // namespace

Settings with_data_facts(Settings settings) {
  if (!settings.data.empty() && !settings.data_facts) {
    settings.data_facts = facts_of(read_data(settings).groups.front().samples, settings);
  }
  return settings;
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

UserData upload_data(TrainingRun& run, Json& results) {
  const ProfileRange range("read data");
  const Settings& settings = run.settings();
  ModelInput input = read_data(settings);
  Samples& train = input.groups.front().samples;
  const DataFacts facts = facts_of(train, settings);
  if (facts != settings.data_facts) refuse_changed(settings);

  Json left_out = Json::array();
  for (const auto& [ring, fault] : input.faults) {
    left_out.push(Json::object({{"ring", ring}, {"reason", reason_of(fault)}}));
  }
  results.set("data", Json::object({{"file", settings.data},
                                    {"checksum", facts.checksum},
                                    {"sites", facts.sites},
                                    {"labels", facts.has_labels},
                                    {"training_samples", facts.train_count},
                                    {"left_out", left_out}}));
  if (!run.is_quiet()) {
    say(fmt::format("data: {}; {} to train on and {} to test", input_summary(input.files),
                    facts.train_count, facts.test_count));
    if (!input.faults.empty()) say("  left out: " + fault_summary(input));
  }
  Samples test =
      take_test_rings(train, facts.test_count, static_cast<std::uint64_t>(settings.seed));
  UserData data{run.engine().upload(std::move(train)), {test.shape}};
  if (facts.test_count > 0) data.test = run.engine().upload(std::move(test));
  return data;
}

}  // namespace winding
