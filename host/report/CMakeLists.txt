add_library(winding_report STATIC figure.cpp run_report.cpp sweep_report.cpp)
target_link_libraries(winding_report PUBLIC winding_io)
