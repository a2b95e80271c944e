find_package(Threads REQUIRED)
winding_add_test(cpu_tests
  SOURCES plans_test.cpp processor_test.cpp team_test.cpp
  LIBRARIES winding_cpu winding_engine_check Threads::Threads)

# A process chooses its instruction set once, so each lesser set runs the programs again.
foreach(cap avx2 baseline)
  add_test(NAME cpu_tests_${cap} COMMAND cpu_tests --gtest_brief=1)
  add_test(NAME engine_tests_${cap} COMMAND engine_tests --gtest_brief=1 --gtest_filter=*/cpu*)
  set_tests_properties(cpu_tests_${cap} engine_tests_${cap} PROPERTIES ENVIRONMENT WINDING_SIMD=${cap})
endforeach()
