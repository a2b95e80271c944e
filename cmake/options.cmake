# The compiler options that every target shares, as the target winding_options.
add_library(winding_options INTERFACE)
target_include_directories(winding_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/host/api)

# Host code takes Philox from Random123 or, since conda-forge lacks that, from cuRAND's header.
# The compiler is asked, because conda's does not read the system's headers.
include(CheckIncludeFileCXX)
check_include_file_cxx(Random123/philox.h HAS_RANDOM123)
if(NOT HAS_RANDOM123)
  unset(HAS_RANDOM123 CACHE)  # so that the next configure looks again
  find_package(CUDAToolkit QUIET)
  if(NOT CUDAToolkit_FOUND)
    list(APPEND missing_packages librandom123-dev)
  endif()
  target_include_directories(winding_options SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(winding_options INTERFACE WINDING_CURAND_PHILOX)
endif()

# Without contraction, a formula gives the same bits wherever it is inlined. The two -fno flags
# change no result, and let loops with roots and roundings vectorise.
set(cxx_options -Wall -Wextra -Wshadow -Werror=switch -Wno-missing-field-initializers
    -ffp-contract=off -fno-math-errno -fno-trapping-math)
# At -O0, g++ rejects intrinsics that Highway and Eigen use.
list(APPEND cxx_options $<$<CONFIG:Debug>:-Og>)
# A spilled register is a load in every step. --threads compiles the architectures side by side.
set(cuda_options -lineinfo --expt-relaxed-constexpr --extended-lambda -Xptxas=--warn-on-spills
    --threads=0)
if(WINDING_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()
if(WINDING_SANITIZE)
  list(APPEND cxx_options -fsanitize=${WINDING_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(winding_options INTERFACE -fsanitize=${WINDING_SANITIZE})
endif()
target_compile_options(winding_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")

# Sets `result` to every source file below the folders, so that a new file needs no line here.
function(winding_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE ${result} CONFIGURE_DEPENDS ${patterns})
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()
