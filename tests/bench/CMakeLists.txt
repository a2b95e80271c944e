winding_add_test(bench_tests SOURCES bench_test.cpp LIBRARIES winding_bench)
