// `winding charge`: the lattice formula for each field of a file, with a verdict.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/charge/judge.hpp"
#include "host/cli/answers.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/output_file.hpp"
#include "host/core/text.hpp"
#include "host/train/progress.hpp"

namespace winding {
namespace {

using Verdicts = std::shared_ptr<const std::deque<Verdict>>;

template <typename Entry>
Column column_of(std::string name, const Verdicts& verdicts, Entry (*entry)(const Verdict&)) {
  return {std::move(name), Column::Entries<Entry>([verdicts, entry](std::int64_t field) {
            return entry((*verdicts)[static_cast<std::size_t>(field)]);
          })};
}

bool is_trusted(const Verdict& verdict) { return verdict.doubt == Doubt::none; }

Output charge(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  FieldReader reader(invocation.text("INPUT"), reading_of(settings));
  const Judges judges = choose_judges(settings.engine, settings.engine_options());
  const fs::path out = invocation.has("--out") ? output_file(invocation, reader.paths()) : "";
  say(fmt::format("engine: {}, with {}{}", judges.engine, counted(judges.threads, "thread"),
                  settings.engine == "auto"
                      ? "; a file's charges take less time than copying it to a GPU"
                      : ""));

  const Verdicts verdicts = std::make_shared<std::deque<Verdict>>(judge_all(reader, judges));
  const auto trusted = std::count_if(verdicts->begin(), verdicts->end(), is_trusted);
  say(fmt::format("{}: {} trusted, {} not", input_summary(reader.files()), trusted,
                  std::ssize(*verdicts) - trusted));
  return output_of(
      {reader.files(),
       {column_of<std::int32_t>("charge", verdicts,
                                [](const Verdict& verdict) {
                                  return static_cast<std::int32_t>(std::lround(verdict.raw));
                                }),
        column_of<double>("raw", verdicts, [](const Verdict& verdict) { return verdict.raw; }),
        column_of<float>("largest_step", verdicts,
                         [](const Verdict& verdict) { return verdict.largest_step; }),
        column_of<bool>("trusted", verdicts, is_trusted),
        column_of<std::string>("reason", verdicts, reason_of)},
       Json::object({{"engine", judges.engine}}),
       out},
      invocation);
}

}  // namespace

Command charge_command() {
  return {"charge",
          "Give each field's charge by the lattice formula, and say whether to trust it",
          {Group::input},
          output_options({input_option()}, Option::Kind::optional),
          charge};
}

}  // namespace winding
