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

OutputArray field_array(std::string name, const Lattice& lattice, std::int64_t count,
                        std::function<std::vector<float>(std::int64_t, std::int64_t)> fields) {
  const int height = lattice.height;
  const int width = lattice.width;
  const bool is_links = lattice.kind == FieldKind::u1;
  if (!is_links && lattice.kind != FieldKind::cpn) {
    return array_by_rows<float>(std::move(name),
                                dimensions_of(count, {lattice.channels, height, width}),
                                std::move(fields));
  }
  const auto channels_last = [=](std::int64_t first, std::int64_t rows) {
    const std::vector<float> ours = fields(first, rows);
    std::vector<float> theirs(ours.size());
    const float* next = ours.data();
    for (std::int64_t plane = 0; plane < rows * lattice.channels; ++plane) {
      float* target = &theirs[plane / lattice.channels * lattice.size() + plane % lattice.channels];
      for (std::int64_t y = 0; y < height; ++y) {
        for (std::int64_t x = 0; x < width; ++x) {
          target[(is_links ? x * height + y : y * width + x) * lattice.channels] = *next++;
        }
      }
    }
    return theirs;
  };
  OutputArray array = array_by_rows<float>(std::move(name),
                                           {count, width, height, lattice.channels}, channels_last);
  if (!is_links) {
    array.type = "<c8";
    array.shape = {count, height, width, lattice.components()};
  }
  return array;
}

}  // namespace winding
