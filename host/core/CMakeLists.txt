add_library(winding_core STATIC engine.cpp machine.cpp models.cpp plan.cpp profile_range.cpp)
target_link_libraries(winding_core PUBLIC winding_options)

# The build's commit, signals and users' text.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
add_custom_target(winding_build_info BYPRODUCTS ${build_info} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${build_info} -P ${PROJECT_SOURCE_DIR}/cmake/build_info.cmake)
add_library(winding_support STATIC stop.cpp text.cpp ${build_info})
add_dependencies(winding_support winding_build_info)
target_link_libraries(winding_support PUBLIC winding_options fmt::fmt Threads::Threads)

# The presets are compiled in, so the program works from any folder.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/presets/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  file(READ ${preset} text)
  string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@entries@" @ONLY)

find_package(tomlplusplus REQUIRED)
add_library(winding_settings STATIC settings.cpp settings_fields.cpp settings_file.cpp)
target_include_directories(winding_settings PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(winding_settings PUBLIC winding_core winding_support
  PRIVATE tomlplusplus::tomlplusplus)

if(WINDING_HAS_CUDA)
  target_include_directories(winding_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(winding_core PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(profile_range.cpp PROPERTIES COMPILE_DEFINITIONS WINDING_HAS_NVTX)
endif()
