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
