// Maps of the charge density, as one SVG picture.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace winding {

class DensityMap {
 public:
  // `density` is (height, width). A large map is added up in square blocks of plaquettes.
  DensityMap(std::string title, int height, int width, std::span<const float> density);

 private:
  friend std::string density_picture(const std::vector<DensityMap>& maps);

  std::string title_;  // markup
  int height_;
  int width_;
  int block_;
  int columns_;
  std::vector<float> means_;  // (rows, columns), of each block
};

// A panel for each, with x to the right and y upwards, under one colour scale.
std::string density_picture(const std::vector<DensityMap>& maps);

}  // namespace winding
