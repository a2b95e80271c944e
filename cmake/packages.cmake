# Finds the system's libraries, and names all that are missing at once, with the command for them.
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)  # the emulated program links the same libraries
set(missing_packages "")

macro(winding_find debian_package name)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

winding_find(libcli11-dev CLI11)
winding_find(libeigen3-dev Eigen3 CONFIG)
winding_find(libfmt-dev fmt)
winding_find(libhwy-dev hwy CONFIG)
winding_find(libtomlplusplus-dev tomlplusplus)
winding_find(nlohmann-json3-dev nlohmann_json)
if(WINDING_PYTHON)
  winding_find(python3-dev Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
# Debian's CMake package for libzip fails unless its command-line tools are installed too.
find_path(LIBZIP_INCLUDE_DIR zip.h)
find_library(LIBZIP_LIBRARY zip)
if(NOT LIBZIP_INCLUDE_DIR OR NOT LIBZIP_LIBRARY)
  list(APPEND missing_packages libzip-dev)
endif()

function(winding_require_packages)
  if(missing_packages)
    list(JOIN missing_packages " " names)
    message(FATAL_ERROR "Some libraries are missing. On Debian 12, Ubuntu 24.04 or later, run:\n"
      "  sudo apt-get update && sudo apt-get install ${names}\n"
      "Without root, or on another system, in winding's source folder:\n"
      "  conda env create -f environment.yml && conda activate winding")
  endif()
endfunction()
