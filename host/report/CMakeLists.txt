add_library(winding_report STATIC
  density_picture.cpp
  discovery_report.cpp
  denoising_report.cpp
  figure.cpp findings.cpp map_sections.cpp page.cpp run_report.cpp score_sections.cpp
  sweep_page.cpp sweep_report.cpp)
target_link_libraries(winding_report PUBLIC winding_io)
