find_package(fmt REQUIRED)

set(kernels ${PROJECT_SOURCE_DIR}/kernels/cuda)
add_library(winding_gpu STATIC devices.cpp gpu_engine.cpp stream.cpp
  ${kernels}/gather.cu ${kernels}/tables.cu)
target_link_libraries(winding_gpu PUBLIC winding_core CUDA::cudart_static PRIVATE fmt::fmt)
