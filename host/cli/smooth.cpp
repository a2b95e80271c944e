// `winding smooth`: cooling, gradient flow, smearing or a model, with the charge after each step.
#include <fmt/format.h>

#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/cli/terminal.hpp"
#include "host/io/ovf.hpp"
#include "host/sources/field_reader.hpp"
#include "host/system/text.hpp"
#include "winding/models.hpp"

namespace winding {
namespace {

// The mesh of the input's first file, which must hold what OVF can.
OvfMesh mesh_for(const Invocation& invocation) {
  const InputFile first =
      FieldReader(invocation.inputs, reading_of(invocation.settings())).files().front();
  if (first.fields.lattice().kind != FieldKind::o3) {
    throw InputError("OVF holds o3 fields, and " + first.place + " holds " +
                     input_summary({first}) + "; write a .npz file");
  }
  return mesh_of(first.path);
}

Column by_step_column(const Array<std::int32_t>& charges) {
  return {"charge_by_step", Column::Entries<Column::ByStep>([charges](std::int64_t field) {
            return charges.values().subspan(field * charges.shape[1], charges.shape[1]);
          })};
}

Output smooth_file(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  std::optional<TrainedModel> model;
  if (invocation.has("--model")) model = TrainedModel::load(invocation.text("--model"));
  const fs::path out = output_file(invocation, {".ovf", ".omf"});
  const OvfMesh mesh = is_ovf(out) ? mesh_for(invocation) : OvfMesh();

  const Input input = invocation.inputs;
  const Smoothed done = model ? model->smooth(input, invocation.options(), program_callbacks())
                              : smooth(input, invocation.options(), program_callbacks());
  const std::string method = model ? "model" : settings.method;
  print_message("engine: " + done.engine);
  print_message(
      fmt::format("{}: {} of {}", done.input.description, counted(settings.steps, "step"), method));

  const auto& [kind, open, x] = done.fields;
  Answers answers{done.input,
                  done.verdicts,
                  verdict_columns(done.verdicts),
                  {output_array("x", x), output_array("raw_by_step", done.raw_by_step),
                   text_array("field", kind), text_array("boundary", open ? "open" : "periodic")},
                  Json::object({{"engine", done.engine},
                                {"method", method},
                                {"steps", settings.steps},
                                {"out", out.string()}})};
  answers.columns.push_back(by_step_column(done.charge_by_step));
  if (is_ovf(out)) {
    write_ovf(with_its_folder(out), mesh,
              {FieldKind::o3, 3, static_cast<int>(x.shape[2]), static_cast<int>(x.shape[3]), open},
              x.values());
  } else {
    write_answers(out, answers, invocation);
  }
  print_message("Wrote " + out.string());
  return output_of(std::move(answers), {}, invocation);
}

}  // namespace

Command smooth_command() {
  return {
      "smooth",
      "Smooth fields, and give the charge after each step",
      {group::input, group::smoothing},
      output_options(
          {input_option(), {"--model", "For --method model: a smoother's model.npz or run folder"}},
          Option::Kind::required, "The .npz file to write, or for o3 fields a .ovf or .omf file"),
      smooth_file,
      {"field"}};
}

}  // namespace winding
