# Finds the CUDA Toolkit and cuDNN, and sets WINDING_HAS_CUDA and WINDING_HAS_CLUSTERS.
set(WINDING_HAS_CUDA OFF)
set(WINDING_HAS_CLUSTERS OFF)
if(NOT WINDING_CUDA)
  return()
endif()

# The PCI bus shows a GPU that has no driver yet; nvidia-smi shows one under WSL or in a sandbox.
function(winding_find_gpu result)
  execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE listed ERROR_QUIET TIMEOUT 20)
  string(REGEX MATCH "GPU [0-9]" found "${listed}")
  file(GLOB devices /sys/bus/pci/devices/*)
  foreach(device IN LISTS devices)
    file(READ ${device}/vendor vendor)
    file(READ ${device}/class class)
    if(vendor MATCHES "^0x10de" AND class MATCHES "^0x03")
      set(found ${device})
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Stops, unless this machine has no GPU and nobody asked for CUDA.
function(winding_lacks what)
  winding_find_gpu(gpu)
  if(WINDING_CUDA STREQUAL "AUTO" AND NOT gpu)
    message(STATUS "No NVIDIA GPU and no ${what}: building the CPU engines alone")
    return()
  elseif(gpu)
    set(reason "This machine has an NVIDIA GPU")
  else()
    set(reason "WINDING_CUDA is ${WINDING_CUDA}")
  endif()
  message(FATAL_ERROR "${reason}, but no ${what} was found.\n"
    "With root, add NVIDIA's repository (https://developer.nvidia.com/cuda-downloads), then:\n"
    "  sudo apt-get install cuda-toolkit-13-0 cudnn9-cuda-13\n"
    "Without root:\n"
    "  conda env create -f environment.yml && conda activate winding\n"
    "If they are installed elsewhere, set CUDAToolkit_ROOT and CUDNN_ROOT in the environment.\n"
    "To build the CPU engines alone, configure with -DWINDING_CUDA=OFF,\n"
    "or give pip the flag --config-settings cmake.define.WINDING_CUDA=OFF.")
endfunction()

find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
  PATHS ENV CONDA_PREFIX ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
if(NOT nvcc_banner MATCHES "release ([0-9.]+)" OR CMAKE_MATCH_1 VERSION_LESS 12)
  unset(CMAKE_CUDA_COMPILER CACHE)  # so that the next configure looks again
  winding_lacks("CUDA Toolkit (12 or later)")
  return()
endif()
set(nvcc_version ${CMAKE_MATCH_1})

get_filename_component(cuda_root ${CMAKE_CUDA_COMPILER}/../.. ABSOLUTE)
set(cudnn_roots HINTS ${CUDNN_ROOT} ENV CUDNN_ROOT ${cuda_root} PATHS ENV CONDA_PREFIX)
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h ${cudnn_roots} PATH_SUFFIXES include)
find_library(CUDNN_LIBRARY libcudnn.so.9 ${cudnn_roots} PATH_SUFFIXES lib64 lib)
if(NOT CUDNN_INCLUDE_DIR OR NOT CUDNN_LIBRARY)
  winding_lacks("cuDNN 9")
  return()
endif()

# An explicit list, since `native` fails on a login node. A driver refuses a newer toolkit's PTX, so
# each generation that nvcc knows gets machine code. The PTX of 90 is for the rest, whose drivers
# are newer than nvcc. 86 has twice the float32 lanes of 80, and its code serves 89 too.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 90)
  if(nvcc_version VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
# CMake 3.25.1 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
find_package(CUDAToolkit REQUIRED)
if(NOT CUDA_cublas_LIBRARY)
  winding_lacks("cuBLAS")
  return()
endif()
set(WINDING_HAS_CUDA ON)
# The cluster kernel sends with st.async, which CUDA 12.0 lacks.
if(nvcc_version VERSION_GREATER_EQUAL 12.1)
  set(WINDING_HAS_CLUSTERS ON)
endif()

# cuDNN and cuBLAS are loaded on first use, from LD_LIBRARY_PATH or else from where they were found.
get_filename_component(cudnn_folder ${CUDNN_LIBRARY} DIRECTORY)
get_filename_component(cublas_folder ${CUDA_cublas_LIBRARY} DIRECTORY)
list(APPEND CMAKE_BUILD_RPATH ${cudnn_folder} ${cublas_folder})
list(APPEND CMAKE_INSTALL_RPATH ${cudnn_folder} ${cublas_folder})
add_link_options(LINKER:--enable-new-dtags)
