find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

# Test code spends its time in the libraries, so it is compiled for a quick build.
add_library(winding_test_main STATIC support/main.cpp)
target_link_libraries(winding_test_main PUBLIC winding_options GTest::gtest)
if(WINDING_SANITIZE)  # -Og then takes 40% less time than -O1, but warns falsely
  target_compile_options(winding_test_main PUBLIC -Og -Wno-maybe-uninitialized)
else()
  target_compile_options(winding_test_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()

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

winding_sources(sources support)
list(FILTER sources EXCLUDE REGEX "/(main|program).cpp$")
add_library(winding_test_support STATIC ${sources})
target_link_libraries(winding_test_support PUBLIC winding_test_main fmt::fmt)
target_compile_definitions(winding_test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program for each folder, which mirrors that of host/.
foreach(folder io lattice math methods report runs sources)
  winding_sources(sources ${folder})
  set(gpu_filter "")
  if(folder MATCHES "lattice|methods")
    set(gpu_filter "Gpu*")
  endif()
  winding_add_test(${folder}_tests SOURCES ${sources} GPU_FILTER "${gpu_filter}"
    LIBRARIES winding_test_support winding_host)
endforeach()

winding_add_test(api_tests SOURCES api/library_test.cpp api/smoothing_test.cpp LIBRARIES winding_library)

# These drive the built program.
winding_sources(sources cli)
winding_add_test(program_tests SOURCES ${sources} support/program.cpp
  LIBRARIES winding_test_support winding_host)
target_compile_definitions(program_tests PRIVATE PROGRAM="$<TARGET_FILE:winding>")
add_dependencies(program_tests winding)

add_subdirectory(bench)
add_subdirectory(engines)
add_subdirectory(cpu)

if(WINDING_HAS_CUDA)
  add_subdirectory(gpu)
  add_subdirectory(emulation)
endif()
