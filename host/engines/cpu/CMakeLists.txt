add_subdirectory(${PROJECT_SOURCE_DIR}/kernels/cpu kernels)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(winding_cpu STATIC
  axis.cpp convolution_stage.cpp cpu_engine.cpp cpu_trainer.cpp dense_stage.cpp inference.cpp
  neighbour_stage.cpp network.cpp plain_stages.cpp processor.cpp remap.cpp team.cpp)
target_link_libraries(winding_cpu PUBLIC winding_core PRIVATE winding_cpu_kernels OpenMP::OpenMP_CXX)

# Lets a prefetch ask for a line to write. Processors without that instruction ignore it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(winding_cpu PRIVATE -mprfchw)
endif()
