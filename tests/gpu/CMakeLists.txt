# What GPU engines alone promise. Like the engine suite, it runs on a GPU and in the emulation.
add_library(winding_device_suite OBJECT device_suite.cpp)
target_link_libraries(winding_device_suite PUBLIC winding_test_main winding_engine_check)
target_include_directories(winding_device_suite SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

winding_add_test(device_tests
  SOURCES descriptors_test.cpp ../engines/cases.cpp ../engines/registered_engines.cpp
  LIBRARIES winding_device_suite winding_engines
  GPU_FILTER "Device/*")
# ASan makes the calls to dlopen itself, so the program's RUNPATH is not searched.
set_tests_properties(device_tests PROPERTIES ENVIRONMENT_MODIFICATION
  "LD_LIBRARY_PATH=path_list_append:${cudnn_folder};LD_LIBRARY_PATH=path_list_append:${cublas_folder}")

# cmake/cuda.cmake on a machine that seems to have a GPU, and whose nvcc does not work.
set(fake_tools ${CMAKE_CURRENT_BINARY_DIR}/fake_tools)
file(GENERATE OUTPUT ${fake_tools}/nvidia-smi CONTENT "#!/bin/sh\necho 'GPU 0: a fake'\n"
  FILE_PERMISSIONS OWNER_READ OWNER_EXECUTE OWNER_WRITE)
add_test(NAME a_gpu_with_no_toolkit_stops_the_build COMMAND ${CMAKE_COMMAND}
  -DWINDING_CUDA=AUTO -DCMAKE_CUDA_COMPILER=false -P ${PROJECT_SOURCE_DIR}/cmake/cuda.cmake)
set_tests_properties(a_gpu_with_no_toolkit_stops_the_build PROPERTIES
  ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${fake_tools}
  PASS_REGULAR_EXPRESSION "CMake Error.*has an NVIDIA GPU.*apt-get install.*WINDING_CUDA=OFF")
