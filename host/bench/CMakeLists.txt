add_library(winding_bench STATIC cpu_peak.cpp summary.cpp tasks.cpp timing.cpp)
target_link_libraries(winding_bench PUBLIC winding_report winding_engine_check
  PRIVATE winding_cpu_kernels)
# The peak is measured on the instruction sets that the cpu engine uses.
target_compile_definitions(winding_bench PRIVATE
  $<TARGET_PROPERTY:winding_cpu_kernels,COMPILE_DEFINITIONS>)
