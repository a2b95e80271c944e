add_library(winding_report STATIC figure.cpp)
target_link_libraries(winding_report PUBLIC winding_io)
