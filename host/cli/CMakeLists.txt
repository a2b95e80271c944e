# Objects, which winding-emulated links too.
winding_sources(sources .)
add_library(winding_cli OBJECT ${sources})
target_link_libraries(winding_cli PRIVATE winding_host CLI11::CLI11)
# Parsing takes no time, and optimising CLI11 doubles the time to compile it.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(winding)
target_link_libraries(winding PRIVATE winding_cli)
