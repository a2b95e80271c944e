find_package(fmt REQUIRED)

set(kernels ${PROJECT_SOURCE_DIR}/kernels/cuda)
add_library(winding_gpu STATIC devices.cpp gpu_engine.cpp gpu_processor.cpp
  ${kernels}/gather.cu ${kernels}/planes.cu ${kernels}/tables.cu)
# As on the host, only an explicit fmaf is fused, so both give the same bits.
set_source_files_properties(${kernels}/gather.cu ${kernels}/planes.cu
  PROPERTIES COMPILE_OPTIONS --fmad=false)
target_link_libraries(winding_gpu PUBLIC winding_core CUDA::cudart_static PRIVATE fmt::fmt)
