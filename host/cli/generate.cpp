// `winding generate`: the fields that a run with the same settings would use.
#include <fmt/format.h>

#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

Output generate_file(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  const std::string split = invocation.text("--split", "train");
  if (split != "train" && split != "test") {
    throw InputError("--split must be train or test, not '" + split + "'");
  }
  const fs::path out = output_file(invocation);
  Generated made = generate(invocation.options(), split == "train" ? Set::train : Set::test,
                            program_callbacks());
  const std::int64_t count = std::ssize(made.charge);
  const bool is_ring = settings.is_on_rings();
  Json facts = Json::object({{"engine", made.engine},
                             {"out", out.string()},
                             {"split", split},
                             {"field", made.fields.kind},
                             {"count", count}});
  const std::string noun = facts_of(kind_named(made.fields.kind).value()).noun;
  write_answers(out, answers_of(std::move(made)));
  return {
      is_ring ? facts.set("sites", settings.sites) : facts.set("side", settings.side),
      fmt::format("Wrote {} of {} sites to {}\n", counted(count, noun),
                  is_ring ? fmt::to_string(settings.sites) : fmt::format("{0}x{0}", settings.side),
                  printable(out.string()))};
}

}  // namespace

Command generate_command() {
  return {"generate", "Write rings or two-dimensional fields, with their charges",
          output_options({{"--split", "train (the default) or test"}}, Option::Kind::required),
          generate_file};
}

}  // namespace winding
