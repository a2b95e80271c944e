#include "host/io/sample_files.hpp"

namespace winding {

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
