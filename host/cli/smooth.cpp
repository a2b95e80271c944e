// `winding smooth`: cooling, gradient flow, smearing or a model, with the charge after each step.
#include <fmt/format.h>

#include <set>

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

void require_o3(const std::string& kind) {
  if (kind == "o3" || kind == "auto") return;
  throw InputError("OVF holds o3 fields, and these are of the kind " + kind +
                   "; write a .npz file");
}

// Before the work, where a flag or an array's header tells.
void check_fit_for_ovf(const Settings& settings, const Paths& inputs) {
  require_o3(settings.field);
  if (reader_for(inputs.front(), "") != numpy_numbers) return;
  require_o3(name_of(FieldReader(inputs, reading_of(settings)).files().front().fields.kind));
}

// For `--out FOLDER/`: an OVF file for each file that is read, under its name.
Paths claim_frame_files(const Invocation& invocation) {
  const fs::path folder = invocation.text("--out");
  Paths files;
  std::set<fs::path> names;
  for (const fs::path& input : files_of(invocation.inputs)) {
    files.push_back(folder / input.filename());
    if (!is_ovf(input)) files.back().replace_extension(".ovf");
    if (names.insert(files.back()).second) continue;
    throw InputError("two inputs would both become " + files.back().string() +
                     "; smooth them apart, or into one file");
  }
  claim_files(invocation, "--out", files);
  return files;
}

// All in one file, or each input file's in its own.
void write_frames(const Paths& outs, const Smoothed& done) {
  require_o3(done.fields.kind);
  const Array<float>& x = done.fields.x;
  const Lattice lattice{FieldKind::o3, 3, static_cast<int>(x.shape[2]),
                        static_cast<int>(x.shape[3])};
  const std::vector<InputSummary::File>& files = done.input.files;
  std::vector<OvfFrames> parts;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::int64_t end = i + 1 < files.size() ? files[i + 1].first : done.input.count;
    parts.push_back(
        {*files[i].series,
         x.values().first(end * lattice.size()).subspan(files[i].first * lattice.size())});
  }
  if (outs.size() == 1) return write_ovf(with_its_folder(outs.front()), lattice, parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    write_ovf(with_its_folder(outs.at(i)), lattice, {&parts[i], 1});
  }
}

Output smooth_file(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  std::optional<TrainedModel> model;
  if (invocation.has("--model")) model = TrainedModel::load(invocation.text("--model"));
  const fs::path out = invocation.text("--out");
  const bool is_folder = !out.empty() && !out.has_filename();
  // Among the data, the smoothed fields would be read with them next time.
  spare_inputs(invocation.inputs, {fs::absolute(invocation.text("--out")).parent_path()});
  const Paths outs =
      is_folder ? claim_frame_files(invocation) : Paths{output_file(invocation, {".ovf", ".omf"})};
  const bool writes_ovf = is_folder || is_ovf(out);
  if (writes_ovf) check_fit_for_ovf(settings, invocation.inputs);

  const Input input = invocation.inputs;
  const Smoothed done = model ? model->smooth(input, invocation.options(), program_callbacks())
                              : smooth(input, invocation.options(), program_callbacks());
  const std::string method = model ? "model" : settings.method;
  print_message("engine: " + done.engine);
  print_message(
      fmt::format("{}: {} of {}", done.input.description, counted(settings.steps, "step"), method));

  Answers answers = answers_of(done, input);
  if (writes_ovf) {
    write_frames(outs, done);
  } else {
    write_answers(out, answers);
  }
  print_message("Wrote " + out.string());
  // A printed table would round times of nanoseconds to 0.
  if (!invocation.has("--json")) {
    std::erase_if(answers.columns,
                  [](const Column& one) { return one.name == "time" || one.name == "layer"; });
  }
  return output_of(std::move(answers), {}, invocation,
                   Json::object({{"engine", done.engine},
                                 {"method", method},
                                 {"steps", settings.steps},
                                 {"out", out.string()}}));
}

}  // namespace

Command smooth_command() {
  return {"smooth", "Smooth fields, and give the charge after each step",
          output_options({input_option(),
                          {"--model", "For --method model: a smoother's model.npz or run folder"}},
                         Option::Kind::required,
                         "The .npz file to write; for o3 fields also a .ovf or .omf file, or "
                         "FOLDER/ for one an input"),
          smooth_file};
}

}  // namespace winding
