// `winding charge`: the lattice formula for each field of a file, with a verdict.
#include <fmt/format.h>

#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/cli/terminal.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

// There may be millions, so each form is made from them as it is written.
void add_vortices(std::vector<Charges::Vortex> found, Answers& answers) {
  using Vortex = Charges::Vortex;
  const auto held = std::make_shared<const std::vector<Vortex>>(std::move(found));
  const std::int64_t count = std::ssize(*held);
  const auto each = [&]<class Entry>(Entry Vortex::*member) {
    return Column::Entries<Entry>([held, member](std::int64_t i) { return (*held)[i].*member; });
  };
  answers.listing = {"vortices",
                     count,
                     each(&Vortex::field),
                     {{"x", each(&Vortex::x)},
                      {"y", each(&Vortex::y)},
                      {"winding", each(&Vortex::winding)},
                      {"polarity", each(&Vortex::polarity)}}};
  answers.arrays.push_back(array_by_rows<std::int32_t>(
      "vortices", {count, 4}, [held](std::int64_t first, std::int64_t rows) {
        std::vector<std::int32_t> values;
        for (const Vortex& one : std::span(*held).subspan(first, rows)) {
          values.insert(values.end(), {one.field, one.x, one.y, one.winding});
        }
        return values;
      }));
  answers.arrays.push_back(array_of({"vortex_polarity", each(&Vortex::polarity)}, count));
}

Output charge_file(const Invocation& invocation) {
  const ChargeDetails details{invocation.has("--density"), invocation.has("--picture"),
                              invocation.has("--vortices")};
  if (details.picture && fs::path(invocation.text("--picture")).extension() != ".svg") {
    throw InputError("--picture must name a .svg file");
  }
  if (details.density && (!invocation.has("--out") || is_csv(invocation.text("--out"))))
    throw InputError("--density is an array, so it needs --out F.npz");
  const fs::path out = output_file(invocation, {".csv"});
  const fs::path picture = claim_file(invocation, "--picture");
  if (details.picture && !out.empty() &&
      fs::weakly_canonical(fs::absolute(out)) == fs::weakly_canonical(fs::absolute(picture))) {
    throw InputError("--out and --picture name the same file");
  }

  Charges found = charge(invocation.inputs, invocation.options(), details, program_callbacks());
  std::int64_t trusted = 0;
  for (std::int64_t i = 0; i < found.input.count; ++i) trusted += found.verdicts.trusted(i) ? 1 : 0;
  print_message(fmt::format("{}: {} trusted, {} not", found.input.description, trusted,
                            found.input.count - trusted));

  Answers answers{found.input,
                  found.verdicts,
                  verdict_columns(found.verdicts),
                  {},
                  Json::object({{"engine", found.engine}})};
  if (details.density) answers.arrays.push_back(output_array("density", found.density));
  if (details.vortices) add_vortices(std::move(found.vortices), answers);
  if (details.picture) {
    write_file(with_its_folder(picture), found.picture);
    print_message("Drew " + picture.string());
  }
  return output_of(std::move(answers), out, invocation);
}

}  // namespace

Command charge_command() {
  return {"charge",
          "Give each field's charge by the lattice formula, and say whether to trust it",
          {group::input},
          output_options(
              {input_option(),
               {"--density", "Add each plaquette's charge to --out, as the array density",
                Option::Kind::toggle},
               {"--picture", "Draw the charge density of the first 12 fields in this .svg file"},
               {"--vortices", "List the in-plane vortices of o3 fields", Option::Kind::toggle}},
              Option::Kind::optional, kTableFileHelp),
          charge_file,
          {"field"}};
}

}  // namespace winding
