find_package(CLI11 REQUIRED)

add_executable(winding
  arguments.cpp
  bench.cpp
  command.cpp
  commands.cpp
  doctor.cpp
  main.cpp)
target_link_libraries(winding PRIVATE winding_report winding_engines CLI11::CLI11)
target_link_libraries(winding PRIVATE winding_bench)
# Parsing takes no time, and optimising CLI11 doubles the time to compile it.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
