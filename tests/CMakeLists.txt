find_package(GTest REQUIRED)
include(GoogleTest)

# Test code spends its time in the libraries, so it is compiled for a quick build.
add_library(winding_test_main STATIC support/main.cpp)
target_link_libraries(winding_test_main PUBLIC winding_options GTest::gtest)
target_compile_options(winding_test_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O1>)

# For scripts/gpu-check, which also runs where CTest's paths are not valid.
set(gpu_test_list ${PROJECT_BINARY_DIR}/gpu-tests.txt)
file(WRITE ${gpu_test_list} "")

# A program that CTest runs as one test. The cases that GPU_FILTER names are a second test,
# `name`_gpu, so that CTest shows them as skipped where there is no GPU.
function(winding_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GPU_FILTER" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE winding_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 "--gtest_filter=*-${arg_GPU_FILTER}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  if(arg_GPU_FILTER)
    add_test(NAME ${name}_gpu COMMAND ${name} --gtest_brief=1 "--gtest_filter=${arg_GPU_FILTER}")
    set_tests_properties(${name}_gpu PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
    file(APPEND ${gpu_test_list} "${name} ${arg_GPU_FILTER}\n")
  endif()
endfunction()

add_subdirectory(bench)
add_subdirectory(engines)
add_subdirectory(cpu)
add_subdirectory(host)
add_subdirectory(science)
add_subdirectory(input)
add_subdirectory(denoise)
add_subdirectory(math)
add_subdirectory(planes)

if(WINDING_HAS_CUDA)
  add_subdirectory(gpu)
  add_subdirectory(emulation)
endif()
