#include "host/cli/output_file.hpp"

#include "host/input/ovf.hpp"
#include "host/io/run_folder.hpp"

namespace winding {

std::vector<Option> output_options(std::vector<Option> others, Option::Kind kind) {
  others.push_back({"--out", "The .npz file to write", kind});
  others.push_back(
      {"--force", "Write it even over an input or a run's own file", Option::Kind::toggle});
  return others;
}

fs::path output_file(const Invocation& invocation, const std::vector<fs::path>& inputs,
                     bool writes_ovf) {
  fs::path out = invocation.text("--out");
  if (fs::is_directory(out) || !out.has_filename()) {
    throw InputError("--out must name a file, and " + out.string() + " is a folder");
  }
  if (out.extension() == ".npy" || (is_ovf(out) && !writes_ovf)) {
    throw InputError("this command cannot write " + out.extension().string() +
                     " files; give --out a name that ends in .npz");
  }
  const RunFolder beside{fs::absolute(out).parent_path()};
  std::vector<fs::path> precious = inputs;
  if (fs::exists(beside.config())) {
    for (const fs::path& file : beside.files()) precious.push_back(file);
  }
  for (const fs::path& file : precious) {
    std::error_code missing;
    if (!invocation.has("--force") && fs::equivalent(out, file, missing)) {
      throw InputError("--out would overwrite " + file.string() + "; add --force if you mean to");
    }
  }
  make_folder(beside.path);
  return out;
}

}  // namespace winding
