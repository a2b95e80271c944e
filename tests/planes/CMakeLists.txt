add_library(winding_test_planes STATIC planes.cpp)
target_link_libraries(winding_test_planes PUBLIC winding_test_main winding_fields)

target_sources(input_tests PRIVATE charges_test.cpp files_test.cpp processors_test.cpp
  smoothers_test.cpp)
target_sources(program_tests PRIVATE commands_test.cpp)
target_link_libraries(input_tests PRIVATE winding_test_planes)
target_link_libraries(program_tests PRIVATE winding_test_planes)

if(WINDING_HAS_CUDA)
  target_sources(emulated_charge_tests PRIVATE processors_test.cpp)
  target_link_libraries(emulated_charge_tests PRIVATE winding_test_planes)
endif()
