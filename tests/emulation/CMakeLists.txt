# winding_emulated: the engines' own sources, kernels included, compiled as C++ over the doubles.
# A test links it in place of winding_engines.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)

foreach(header thrust/for_each.h thrust/iterator/counting_iterator.h thrust/system_error.h
               thrust/system/cuda/execution_policy.h cub/device/device_reduce.cuh)
  file(CONFIGURE OUTPUT include/${header} CONTENT "#include \"tests/emulation/thrust_double.hpp\"\n")
endforeach()

add_library(winding_emulated STATIC cublas_double.cpp cudnn_descriptors.cpp cudnn_layers.cpp
  devices.cpp runtime.cpp threads.cpp vendor_tables.cpp)
target_include_directories(winding_emulated PUBLIC include ${CMAKE_CURRENT_BINARY_DIR}/include)
target_include_directories(winding_emulated SYSTEM PUBLIC
  ${CUDAToolkit_INCLUDE_DIRS} ${CUDNN_INCLUDE_DIR})
target_compile_options(winding_emulated PUBLIC -Wno-unknown-pragmas -fno-strict-aliasing)
target_link_libraries(winding_emulated PUBLIC winding_core PRIVATE Boost::context)

set(originals winding_gpu winding_cudnn winding_fused winding_engines)
foreach(original IN LISTS originals)
  if(NOT TARGET ${original})
    continue()
  endif()
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  list(FILTER sources EXCLUDE REGEX "vendor_api.cpp$")
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  list(REMOVE_ITEM libraries ${originals})
  list(FILTER libraries EXCLUDE REGEX "CUDA::|^::@")
  target_sources(winding_emulated PRIVATE ${sources})
  target_link_libraries(winding_emulated PUBLIC ${libraries})
  target_compile_definitions(winding_emulated PRIVATE
    $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
endforeach()

set_source_files_properties(shim_test.cu PROPERTIES LANGUAGE CXX)
winding_add_test(emulated_tests
  SOURCES emulated_engines.cpp faults_test.cpp fused_test.cpp shim_test.cu
  LIBRARIES winding_engine_suite winding_device_suite winding_emulated)
