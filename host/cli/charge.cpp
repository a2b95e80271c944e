// `winding charge`: the lattice formula for each field of a file, with a verdict.
#include <fmt/format.h>

#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/cli/terminal.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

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

  if (details.picture) {
    write_file(with_its_folder(picture), found.picture);
    print_message("Drew " + picture.string());
  }
  return output_of(answers_of(std::move(found), invocation.inputs, details), out, invocation);
}

}  // namespace

Command charge_command() {
  return {"charge", "Give each field's charge by the lattice formula, and say whether to trust it",
          output_options(
              {input_option(),
               {"--density", "Add each plaquette's charge to --out, as the array density",
                Option::Kind::toggle},
               {"--picture", "Draw the charge density of the first 12 fields in this .svg file"},
               {"--vortices", "List the in-plane vortices of o3 fields", Option::Kind::toggle}},
              Option::Kind::optional, kTableFileHelp),
          charge_file};
}

}  // namespace winding
