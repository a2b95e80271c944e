# The Python package, which is laid out in python/ of the build folder as it is in the wheel.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "WINDING_PYTHON needs nanobind:\n  ${Python_EXECUTABLE} -m pip install nanobind")
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/winding)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/winding)
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # as for the libraries of a conda environment

# The library with the program's main(), so that the module and the command share all their code.
add_library(winding_whole SHARED $<TARGET_OBJECTS:winding_host> $<TARGET_OBJECTS:winding_cli>)
target_link_libraries(winding_whole PRIVATE winding_host)
# Its copy of the CUDA runtime must not meet PyTorch's.
target_link_options(winding_whole PRIVATE LINKER:--exclude-libs,ALL)

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(winding_command ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(winding_command PRIVATE winding_whole)
set_target_properties(winding_command PROPERTIES OUTPUT_NAME winding)

nanobind_add_module(winding_python NB_SUPPRESS_WARNINGS core.cpp)
target_link_libraries(winding_python PRIVATE winding_whole winding_options)
target_compile_definitions(winding_python PRIVATE VERSION="${PROJECT_VERSION}")
set_target_properties(winding_python PROPERTIES OUTPUT_NAME _core)
add_dependencies(winding_python winding_command)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py winding/*.py*)
foreach(file IN LISTS files ITEMS winding/py.typed)
  configure_file(${file} ${file} COPYONLY)
  cmake_path(GET file PARENT_PATH folder)
  if(SKBUILD)
    install(FILES ${file} DESTINATION ./${folder})
  endif()
endforeach()
if(SKBUILD)
  install(TARGETS winding_whole winding_command winding_python DESTINATION winding)
endif()
