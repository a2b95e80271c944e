winding_add_test(input_tests
  SOURCES arrays_test.cpp fuzz_test.cpp judges_test.cpp rings.cpp tables_test.cpp verdicts_test.cpp
  LIBRARIES winding_host_support winding_charge
  GPU_FILTER "GpuJudge.*:GpuPlanes.*")

target_sources(program_tests PRIVATE commands_test.cpp rings.cpp)

if(WINDING_HAS_CUDA)
  set(kernel ${PROJECT_SOURCE_DIR}/kernels/cuda/ring_verdicts.cu)
  set_source_files_properties(${kernel} PROPERTIES LANGUAGE CXX)
  winding_add_test(emulated_charge_tests
    SOURCES judges_test.cpp rings.cpp ${kernel} ${PROJECT_SOURCE_DIR}/host/charge/gpu_judge.cpp
            ${PROJECT_SOURCE_DIR}/host/charge/judge.cpp
            ${PROJECT_SOURCE_DIR}/host/charge/reference_judge.cpp
    LIBRARIES winding_input winding_emulated)
  target_compile_definitions(emulated_charge_tests PRIVATE WINDING_HAS_CUDA)
endif()
