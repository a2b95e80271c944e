winding_add_test(science_tests
  SOURCES bayes_test.cpp best_test.cpp controls_test.cpp discovery_test.cpp levels_test.cpp
          peaks_test.cpp report_test.cpp
  LIBRARIES winding_host_support winding_train winding_cpu)
