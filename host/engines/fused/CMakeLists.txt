find_package(fmt REQUIRED)

add_library(winding_fused STATIC fused_engine.cpp model.cpp program.cpp trainer.cpp
  ${PROJECT_SOURCE_DIR}/kernels/fused/fused.cu)
target_link_libraries(winding_fused PUBLIC winding_gpu PRIVATE fmt::fmt)

# Clusters need compute capability 9.0. The engine refuses older GPUs before it touches a kernel.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER architectures INCLUDE REGEX "^(9[0-9]|1[0-9][0-9])")
if(NOT architectures)
  set(architectures 90)
endif()
set_target_properties(winding_fused PROPERTIES CUDA_ARCHITECTURES "${architectures}")

# A spilled register is a load in every step. WINDING_WERROR makes this warning an error.
target_compile_options(winding_fused PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills>)
