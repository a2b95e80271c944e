// Datasets as arrays to write.
#pragma once

#include "host/core/engine.hpp"
#include "host/io/array_writer.hpp"

namespace winding {

// (count, channels, width), with the height before the width where it is not 1.
Dimensions dimensions_of(std::int64_t count, Shape shape);

// Downloads a piece at a time, while the file is written. The engine must outlive the array.
OutputArray dataset_array(std::string name, Engine& engine, const Dataset& data);

}  // namespace winding
