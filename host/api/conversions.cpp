#include "host/api/conversions.hpp"

#include "host/engines/registry.hpp"
#include "host/io/sample_files.hpp"
#include "host/lattice/reasons.hpp"
#include "host/system/text.hpp"

namespace winding {

Trust::Trust() : list_(std::make_shared<List>()) {}
std::int64_t Trust::size() const { return list_->count; }
std::int32_t Verdicts::charge(std::int64_t field) const { return nearest_charge(raw(field)); }
double Verdicts::raw(std::int64_t field) const { return list_->at(field).raw; }
float Verdicts::largest_step(std::int64_t field) const { return list_->at(field).largest_step; }
bool Trust::trusted(std::int64_t field) const { return list_->at(field).doubt == Doubt::none; }
std::string Trust::reason(std::int64_t field) const { return reason_of(list_->at(field)); }
std::string Trust::summary() const { return summary_of_doubts(list_->verdicts); }

Verdicts public_verdicts(std::deque<Verdict> verdicts) {
  return Verdicts(std::make_shared<Trust::List>(Trust::List{std::move(verdicts)}));
}

InputSummary summary_of(const std::vector<InputFile>& files) {
  InputSummary summary{{}, files.back().first + files.back().fields.count, input_summary(files)};
  for (const InputFile& file : files) {
    summary.files.push_back({file.path, file.first, file.fields.series});
  }
  return summary;
}

Settings settings_for(const Options& options, const Input& input) {
  const auto* array = std::get_if<ArrayView>(&input);
  Options all = array != nullptr ? array->reading : Options{};
  all.insert(all.end(), options.begin(), options.end());
  return resolve_settings(assignments_of(all));
}

std::shared_ptr<const float> host_values(Engine& engine, const Dataset& data) {
  if (!runs_on_gpu(engine.name())) return data.values;
  require_room(static_cast<double>(data.count) * data.shape.size() * sizeof(float), "the result");
  return array_of({}, engine.download(data).values).data;
}

Fields public_fields(const Lattice& lattice, std::int64_t count,
                     std::shared_ptr<const float> values) {
  const KindFacts facts = facts_of(lattice.kind);
  // The caller has made them, and nobody else reads them.
  put_in_users_layout(lattice, {const_cast<float*>(values.get()),
                                static_cast<std::size_t>(count * lattice.size())});
  return {facts.name,
          lattice.open,
          {users_shape(lattice, count), std::move(values), facts.array.is_complex}};
}

ArrayView Fields::view() const {
  ArrayView view{
      x.values(), x.shape, {}, {{"field", kind}, {"boundary", open ? "open" : "periodic"}}};
  if (kind == "u1") view.reading.push_back({"unit", "rad"});
  if (x.is_complex) {
    view.values = std::span(reinterpret_cast<const std::complex<float>*>(x.data.get()),
                            x.values().size() / 2);
  }
  return view;
}

ArrayView Generated::view() const {
  ArrayView labelled = fields.view();
  labelled.charges = charge;
  return labelled;
}

}  // namespace winding
