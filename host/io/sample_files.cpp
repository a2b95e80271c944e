#include "host/io/sample_files.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/io/array_reader.hpp"

namespace winding {

Samples read_rings(const fs::path& path, int sites) {
  const ArrayReader file(path);
  const std::vector<std::string> names = file.names();
  const std::string name = names.size() == 1 ? names.front() : "x";
  const std::string place = file.place_of(name);
  const Dimensions shape = file.header(name).shape;
  if (shape.size() != 3 || shape[0] < 1 || shape[1] != 2) {
    throw InputError(fmt::format("{} has shape {}; expected rings of (Re, Im), (N, 2, {})", place,
                                 dimensions_text(shape), sites));
  }
  if (shape[2] != sites) {
    throw InputError(
        fmt::format("{} has rings of {} sites, and the model takes {}", place, shape[2], sites));
  }
  Samples rings{.shape = {2, 1, sites}, .values = file.read<float>(name).values};
  const auto bad = std::find_if_not(rings.values.begin(), rings.values.end(),
                                    [](float value) { return std::isfinite(value); });
  if (bad != rings.values.end()) {
    const std::int64_t index = bad - rings.values.begin();
    throw InputError(fmt::format("{}: the value at [{}, {}, {}] is {}, and not finite", place,
                                 index / sites / 2, index / sites % 2, index % sites, *bad));
  }
  return rings;
}

Dimensions dimensions_of(std::int64_t count, Shape shape) {
  if (shape.height == 1) return {count, shape.channels, shape.width};
  return {count, shape.channels, shape.height, shape.width};
}

OutputArray dataset_array(std::string name, Engine& engine, const Dataset& data) {
  return array_by_rows<float>(std::move(name), dimensions_of(data.count, data.shape),
                              [&engine, data](std::int64_t first, std::int64_t count) {
                                return engine.download(data.slice(first, count)).values;
                              });
}

}  // namespace winding
