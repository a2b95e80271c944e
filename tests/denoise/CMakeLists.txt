winding_add_test(denoise_tests
  SOURCES denoiser_test.cpp runs_test.cpp
  LIBRARIES winding_host_support winding_train winding_cpu)
