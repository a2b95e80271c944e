# Each engine is a library; winding_engines names them all.
add_subdirectory(reference)
add_subdirectory(cpu)

add_library(winding_engine_check STATIC startup_check.cpp)
target_link_libraries(winding_engine_check PUBLIC winding_reference)

add_library(winding_engines STATIC registry.cpp)
target_link_libraries(winding_engines PUBLIC winding_engine_check winding_cpu)

if(WINDING_HAS_CUDA)
  target_compile_definitions(winding_engines PRIVATE WINDING_HAS_CUDA)
  add_subdirectory(gpu)
  add_subdirectory(cudnn)
  add_subdirectory(fused)
  target_link_libraries(winding_engines PUBLIC winding_cudnn winding_fused)
endif()
