find_package(fmt REQUIRED)

set(kernels ${PROJECT_SOURCE_DIR}/kernels/fused)
add_library(winding_fused STATIC fused_engine.cpp
  general/lowering.cpp general/schedule.cpp general/splits.cpp
  ${kernels}/general/general.cu)
target_link_libraries(winding_fused PUBLIC winding_gpu PRIVATE fmt::fmt)
if(NOT WINDING_HAS_CLUSTERS)
  return()
endif()

add_library(winding_cluster STATIC ${kernels}/cluster/fused.cu)
target_link_libraries(winding_cluster PUBLIC winding_gpu)
target_link_libraries(winding_fused PRIVATE winding_cluster)
target_compile_definitions(winding_fused PRIVATE WINDING_HAS_CLUSTERS)

# Clusters need compute capability 9.0. On older GPUs the engine never touches their kernels.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER architectures INCLUDE REGEX "^(9[0-9]|1[0-9][0-9])")
if(NOT architectures)
  set(architectures 90)
endif()
set_target_properties(winding_cluster PROPERTIES CUDA_ARCHITECTURES "${architectures}")
