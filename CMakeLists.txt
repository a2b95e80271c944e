cmake_minimum_required(VERSION 3.22)
project(winding VERSION 0.1.0 LANGUAGES CXX)

set(WINDING_CUDA AUTO CACHE STRING "Build the GPU engines: ON, OFF or AUTO")
set(WINDING_SANITIZE "" CACHE STRING "Sanitizers for the host code, such as address,undefined")
option(WINDING_TESTS "Build the tests" ON)
option(WINDING_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/cuda.cmake)
include(cmake/options.cmake)

add_subdirectory(host/core)
add_subdirectory(host/engines)

if(WINDING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
