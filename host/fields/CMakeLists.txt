add_library(winding_fields STATIC cpu_processor.cpp fields.cpp vortices.cpp)
target_link_libraries(winding_fields PUBLIC winding_core PRIVATE winding_cpu winding_cpu_kernels)
