#include "host/runs/checkpoint.hpp"

#include "host/io/numpy/array_reader.hpp"
#include "host/io/numpy/array_writer.hpp"
#include "host/runs/settings_file.hpp"

namespace winding {
namespace {

constexpr std::int64_t kFormatVersion = 1;
constexpr std::int64_t kRecordColumns = 3;

OutputArray epochs_array(const std::string& name, const std::vector<EpochRecord>& epochs) {
  std::vector<double> values;
  for (const EpochRecord& record : epochs) {
    values.insert(values.end(), {record.train_loss, record.test_loss, record.seconds});
  }
  return owned_array(name, {std::ssize(epochs), kRecordColumns}, std::move(values));
}

PhaseState read_phase(const ArrayReader& file, const std::string& name, const Json& json) {
  const auto count = [&](const char* key) { return json.at(key).integer(0, INT64_MAX); };
  const Dimensions shape{count("parameters")};
  PhaseState phase{.trainer = {count("step"), file.read<float>(name + ".weights", shape),
                               file.read<float>(name + ".mean", shape),
                               file.read<float>(name + ".square", shape)},
                   .loss_sum = json.at("loss_sum").number(),
                   .seconds = json.at("seconds").number(),
                   .finished = count("finished") != 0};
  if (json.has("gpu_steps")) {
    phase.gpu_steps = count("gpu_steps");
    phase.launches = count("launches");
  }
  const std::vector<double> table =
      file.read<double>(name + ".epochs", {count("epochs"), kRecordColumns});
  for (std::size_t i = 0; i < table.size(); i += kRecordColumns) {
    phase.epochs.push_back({table[i], table[i + 1], table[i + 2]});
  }
  return phase;
}

}  // namespace

// The array `contents` names all the others, so damage to the zip's directory cannot hide one.
void write_checkpoint(const fs::path& path, const Checkpoint& checkpoint) {
  std::vector<OutputArray> arrays{integer_array("format_version", kFormatVersion)};
  Json phases = Json::object();
  for (const auto& [name, phase] : checkpoint.phases) {
    const Dimensions shape{std::ssize(phase.trainer.weights)};
    arrays.push_back(array_view<float>(name + ".weights", shape, phase.trainer.weights));
    arrays.push_back(array_view<float>(name + ".mean", shape, phase.trainer.mean));
    arrays.push_back(array_view<float>(name + ".square", shape, phase.trainer.square));
    arrays.push_back(epochs_array(name + ".epochs", phase.epochs));
    Json json = Json::object({{"step", phase.trainer.step},
                              {"parameters", shape.front()},
                              {"epochs", phase.epochs.size()},
                              {"loss_sum", phase.loss_sum},
                              {"seconds", phase.seconds},
                              {"finished", phase.finished ? 1 : 0}});
    if (phase.gpu_steps > 0) json.set("gpu_steps", phase.gpu_steps).set("launches", phase.launches);
    phases.set(name, json);
  }
  const Json contents = Json::object({{"config", to_toml(checkpoint.settings)},
                                      {"phases", phases},
                                      {"data_checksum", checkpoint.data_checksum}});
  arrays.push_back(text_array("contents", contents.dump()));
  write_npz(path, arrays);
}

Checkpoint read_checkpoint(const fs::path& path) {
  const ArrayReader file(path);
  file.check_version(kFormatVersion);
  const std::string place = file.place_of("contents");
  const Json contents = Json::parse(file.read_text("contents"), place);
  Checkpoint checkpoint{settings_from_toml(contents.at("config").text(), place)};
  checkpoint.data_checksum = contents.at("data_checksum").text();
  const Json phases = contents.at("phases");
  for (const std::string& name : phases.keys()) {
    checkpoint.phases[name] = read_phase(file, name, phases.at(name));
  }
  return checkpoint;
}

}  // namespace winding
