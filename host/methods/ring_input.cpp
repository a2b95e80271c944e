#include "host/methods/ring_input.hpp"

#include "host/api/conversions.hpp"
#include "host/methods/doubts.hpp"
#include "host/system/profile_range.hpp"

namespace winding {

LoadedFields load_rings(const Input& input, const Settings& settings, int sites,
                        const Pieces& pieces) {
  FieldReader reader(input, reading_of(settings));
  LoadedFields rings = load_fields(reader, RingModel{sites}, pieces);
  stop_if_asked();
  if (!rings.faults.empty()) say("not trusted: " + fault_summary(rings));
  return rings;
}

Trust trust_by_faults(const LoadedFields& rings) {
  std::deque<Verdict> verdicts(rings.count());
  for (const auto& [number, fault] : rings.faults) verdicts[number] = fault;
  return public_verdicts(std::move(verdicts));
}

Predictions predict_rings(const Input& input, const Settings& settings, int sites,
                          const Engine& engine,
                          const std::function<std::vector<Prediction>(const Samples&)>& read) {
  const ProfileRange range("predict");
  Predictions all{engine.name()};
  std::deque<Verdict> verdicts;
  const auto grow_to = [&](std::int64_t count) {
    if (count <= std::ssize(verdicts)) return;
    all.charge.resize(count);
    all.confidence.resize(count);
    all.z.resize(count, NAN);
    verdicts.resize(count);
  };
  const auto take = [&](const FieldGroup& group) {
    const std::vector<Prediction> found = read(group.samples);
    std::vector<Verdict> answers(found.size());
    for (std::size_t i = 0; i < found.size(); ++i) answers[i].raw = found[i].charge;
    require_second_opinion(settings.threads, group.lattice, group.samples.values,
                           group.ring_verdicts, answers);
    grow_to(group.numbers.back() + 1);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::int64_t number = group.numbers[i];
      all.charge[number] = found[i].charge;
      all.confidence[number] = answers[i].doubt == Doubt::none ? found[i].confidence : 0;
      all.z[number] = found[i].z;
      verdicts[number] = answers[i];
    }
  };
  // A piece stays in the threads' caches from its reading to its verdicts. A GPU wants more.
  const std::size_t shares = engine.name() == "cpu" ? settings.threads : 16;
  const LoadedFields rings = load_rings(input, settings, sites, {shares << 18, take});
  grow_to(rings.count());
  for (const auto& [number, fault] : rings.faults) verdicts[number] = fault;
  all.input = summary_of(rings.files);
  all.trust = public_verdicts(std::move(verdicts));
  return all;
}

}  // namespace winding
