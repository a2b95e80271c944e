// `winding encode` and `predict`: a trained model applied to a user's fields.
#include "winding/models.hpp"

#include <fmt/format.h>

#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

std::vector<Option> model_and_input() {
  return {{"MODEL", "A model.npz, or its run folder", Option::Kind::required}, input_option()};
}

Output encode(const Invocation& invocation) {
  const TrainedModel model = TrainedModel::load(invocation.text("MODEL"));
  const fs::path out = output_file(invocation);
  const Encoded maps = model.encode(invocation.inputs, invocation.options(), program_callbacks());
  write_answers(out, answers_of(maps, invocation.inputs));
  return {
      Json::object({{"engine", maps.engine}, {"out", out.string()}, {"count", maps.input.count}}),
      fmt::format("Wrote the features and reconstructions of {} to {}\n",
                  counted(maps.input.count, "ring"), printable(out.string()))};
}

Output predict(const Invocation& invocation) {
  const TrainedModel model = TrainedModel::load(invocation.text("MODEL"));
  const fs::path out = output_file(invocation, {".csv"});
  Predictions found = model.predict(invocation.inputs, invocation.options(), program_callbacks());
  return output_of(answers_of(std::move(found), invocation.inputs), out, invocation);
}

}  // namespace

Command encode_command() {
  return {"encode", "Write the feature maps and reconstructions of rings",
          output_options(model_and_input(), Option::Kind::required), encode};
}

Command predict_command() {
  return {"predict", "Give each field's charge, with a confidence",
          output_options(model_and_input(), Option::Kind::optional, kTableFileHelp), predict};
}

}  // namespace winding
