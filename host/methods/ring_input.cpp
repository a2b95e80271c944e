#include "host/methods/ring_input.hpp"

#include "host/api/conversions.hpp"
#include "host/methods/doubts.hpp"
#include "host/system/profile_range.hpp"

namespace winding {
namespace {

std::deque<Verdict> faults_of(const LoadedFields& rings) {
  std::deque<Verdict> verdicts(rings.count());
  for (const auto& [number, fault] : rings.faults) verdicts[number] = fault;
  return verdicts;
}

}  // namespace

LoadedFields load_rings(const Input& input, const Settings& settings, int sites) {
  FieldReader reader(input, reading_of(settings));
  LoadedFields rings = load_fields(reader, RingModel{sites});
  stop_if_asked();
  if (!rings.faults.empty()) say("not trusted: " + fault_summary(rings));
  return rings;
}

Trust trust_by_faults(const LoadedFields& rings) { return public_verdicts(faults_of(rings)); }

Predictions predict_rings(const LoadedFields& rings, const Engine& engine, int threads,
                          const std::function<std::vector<Prediction>(const Samples&)>& read) {
  const ProfileRange range("predict");
  const std::int64_t count = rings.count();
  Predictions all{engine.name(), summary_of(rings.files), std::vector<std::int32_t>(count),
                  std::vector<float>(count), std::vector<float>(count, NAN)};
  std::deque<Verdict> verdicts = faults_of(rings);
  for (const FieldGroup& group : rings.groups) {
    const std::vector<Prediction> found = read(group.samples);
    std::vector<Verdict> answers(found.size());
    for (std::size_t i = 0; i < found.size(); ++i) answers[i].raw = found[i].charge;
    require_second_opinion(threads, group.lattice, group.samples.values, group.ring_verdicts,
                           answers);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const std::int64_t number = group.numbers[i];
      all.charge[number] = found[i].charge;
      all.confidence[number] = answers[i].doubt == Doubt::none ? found[i].confidence : 0;
      all.z[number] = found[i].z;
      verdicts[number] = answers[i];
    }
  }
  all.trust = public_verdicts(std::move(verdicts));
  return all;
}

}  // namespace winding
