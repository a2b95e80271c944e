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
  const Generated made = generate(invocation.options(), split == "train" ? Set::train : Set::test,
                                  program_callbacks());
  const std::int64_t count = std::ssize(made.charge);
  const bool is_ring = settings.is_on_rings();
  write_npz(
      with_its_folder(out),
      {output_array("x", made.fields.x), array_view<std::int32_t>("charge", {count}, made.charge),
       is_ring ? array_view<std::int32_t>("pattern", {count}, made.pattern)
               : text_array("field", made.fields.kind),
       text_array("boundary", "periodic")});
  Json facts = Json::object({{"engine", made.engine},
                             {"out", out.string()},
                             {"split", split},
                             {"field", made.fields.kind},
                             {"count", count}});
  return {
      is_ring ? facts.set("sites", settings.sites) : facts.set("side", settings.side),
      fmt::format("Wrote {} of {} sites to {}\n",
                  counted(count, facts_of(kind_named(made.fields.kind).value()).noun),
                  is_ring ? fmt::to_string(settings.sites) : fmt::format("{0}x{0}", settings.side),
                  printable(out.string()))};
}

}  // namespace

Command generate_command() {
  return {"generate",
          "Write rings or two-dimensional fields, with their charges",
          {group::data},
          output_options({{"--split", "train (the default) or test"}}, Option::Kind::required),
          generate_file};
}

}  // namespace winding
