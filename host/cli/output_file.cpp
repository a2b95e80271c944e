#include "host/cli/output_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "host/bench/shipped.hpp"
#include "host/runs/run_folder.hpp"
#include "host/sources/field_reader.hpp"
#include "host/sources/user_data.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

bool belongs_to_a_run(const fs::path& file) {
  const fs::path target = fs::canonical(file);
  const RunFolder beside{target.parent_path()};
  return fs::exists(beside.config()) && std::ranges::count(beside.files(), target) > 0;
}

Paths files_read(const Invocation& invocation) {
  Paths files = joined(invocation.settings_files(), files_of(invocation.inputs));
  for (const char* name : {"MODEL", "--model"}) {
    if (invocation.has(name)) files.push_back(model_path(invocation.text(name)));
  }
  return files;
}

}  // namespace

std::vector<Option> output_options(std::vector<Option> others, Option::Kind kind,
                                   const std::string& help) {
  others.push_back({"--out", help, kind});
  others.push_back({"--force", "Replace any file there but an input", Option::Kind::toggle});
  return others;
}

void claim_files(const Invocation& invocation, const std::string& option, const Paths& files) {
  std::error_code unreachable;
  const auto exists = [&](const fs::path& file) { return fs::exists(file, unreachable); };
  if (std::ranges::any_of(files, exists)) spare_inputs(files_read(invocation), files);
  for (const fs::path& file : files) {
    if (!invocation.has("--force") && fs::exists(fs::symlink_status(file)) &&
        (!is_earlier_output(file) || belongs_to_a_run(file))) {
      throw InputError(option + " would overwrite " + file.string() +
                       "; add --force if you mean to");
    }
    const fs::path nearest = existing_part(fs::absolute(file).parent_path());
    if (access((nearest / ".").c_str(), W_OK) != 0) fail_to_write(file, errno);
  }
}

fs::path claim_file(const Invocation& invocation, const std::string& option) {
  if (!invocation.has(option)) return {};
  claim_files(invocation, option, {invocation.text(option)});
  return invocation.text(option);
}

bool is_csv(const fs::path& file) { return plain_name(file.extension()) == ".csv"; }

const fs::path& with_its_folder(const fs::path& file) {
  make_folder(fs::absolute(file).parent_path());
  return file;
}

fs::path output_file(const Invocation& invocation, std::vector<std::string> others) {
  if (!invocation.has("--out")) return {};
  const fs::path out = invocation.text("--out");
  if (fs::is_directory(out) || !out.has_filename()) {
    throw InputError("--out must name a file, and " + out.string() + " is a folder");
  }
  others.insert(others.begin(), ".npz");
  if (out.has_extension() && std::ranges::count(others, plain_name(out.extension())) == 0) {
    throw InputError(
        fmt::format("this command cannot write {} files; give --out a name that ends in {}",
                    out.extension().string(), fmt::join(others, " or ")));
  }
  return claim_file(invocation, "--out");
}

void claim_bench_folders(const Invocation& invocation,
                         const std::vector<std::pair<ShippedPlan, Settings>>& plans) {
  if (invocation.has("--out")) {
    make_folder(invocation.text("--out"));
    refuse_foreign(fs::path(invocation.text("--out")) / "bench.json");
  }
  if (!invocation.has("--export")) return;
  for (const auto& [plan, settings] : plans) {
    const RunFolder folder{fs::path(invocation.text("--export")) / plan.name};
    const Paths files{folder.model(), folder.path / "samples.npz"};
    spare_inputs(inputs_of(settings), files);
    std::ranges::for_each(files, refuse_foreign);
    if (fs::exists(folder.config())) {
      throw InputError(folder.path.string() + " holds a run; give --export another folder");
    }
  }
}

}  // namespace winding
