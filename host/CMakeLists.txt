# winding_core lies under the engines, and winding_host over them.
# Where GNU libiconv is installed, as under conda, its header hides the C library's.
find_package(Iconv REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(winding_build_info BYPRODUCTS ${build_info} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${build_info} -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake)

winding_sources(sources nn system)
add_library(winding_core STATIC ${sources} ${build_info})
add_dependencies(winding_core winding_build_info)
target_link_libraries(winding_core PUBLIC winding_options fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE OpenMP::OpenMP_CXX)

add_subdirectory(engines)

# The presets are compiled in, so the program works from any folder.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/presets/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  file(READ ${preset} text)
  string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@entries@" @ONLY)

winding_sources(sources api bench io lattice methods report runs sources)
add_library(winding_host STATIC ${sources})
target_include_directories(winding_host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(winding_host SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIR})
target_link_libraries(winding_host PUBLIC winding_engines
  PRIVATE winding_cpu_kernels Eigen3::Eigen Iconv::Iconv nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus ${LIBZIP_LIBRARY})
# Its vector code takes the instruction sets of the cpu engine's.
target_compile_definitions(winding_host PRIVATE
  $<TARGET_PROPERTY:winding_cpu_kernels,COMPILE_DEFINITIONS>)

if(WINDING_HAS_CUDA)
  target_include_directories(winding_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(system/profile_range.cpp PROPERTIES COMPILE_DEFINITIONS WINDING_HAS_NVTX)

  # CUPTI is optional, and is loaded only by `winding bench --kernels`.
  set(cupti_roots HINTS ${CUDAToolkit_LIBRARY_DIR}/.. ${cuda_root} ${cuda_root}/extras/CUPTI)
  find_path(CUPTI_INCLUDE_DIR cupti_activity.h ${cupti_roots} PATH_SUFFIXES include)
  find_library(CUPTI_LIBRARY libcupti.so.${CUDAToolkit_VERSION_MAJOR} ${cupti_roots}
    PATH_SUFFIXES lib64 lib)
  if(CUPTI_INCLUDE_DIR AND CUPTI_LIBRARY)
    get_filename_component(cupti_folder ${CUPTI_LIBRARY} DIRECTORY)
    target_include_directories(winding_host SYSTEM PRIVATE
      ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
    set_source_files_properties(bench/kernel_times.cpp PROPERTIES
      COMPILE_DEFINITIONS WINDING_CUPTI_FOLDER="${cupti_folder}")
  endif()
endif()

add_subdirectory(cli)
