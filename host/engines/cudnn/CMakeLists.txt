find_package(fmt REQUIRED)

set(kernels ${PROJECT_SOURCE_DIR}/kernels/cuda)
add_library(winding_cudnn STATIC cudnn_engine.cpp lowering.cpp vendor.cpp
  vendor_api.cpp ${kernels}/layers.cu ${kernels}/losses.cu ${kernels}/update.cu)
target_include_directories(winding_cudnn SYSTEM PUBLIC ${CUDNN_INCLUDE_DIR})
target_link_libraries(winding_cudnn PUBLIC winding_gpu PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
