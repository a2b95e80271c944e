winding_add_test(math_tests SOURCES fields_test.cpp math_test.cpp LIBRARIES winding_core)
