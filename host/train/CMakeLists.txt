add_library(winding_train STATIC
  crews.cpp
  discovery.cpp
  denoising.cpp
  engine_setup.cpp
  experiment.cpp
  launcher.cpp
  primer.cpp
  probes.cpp
  progress.cpp
  ring_experiment.cpp
  ring_findings.cpp
  runs.cpp
  shared_launch.cpp
  sweep.cpp
  training_run.cpp
  user_data.cpp)
target_link_libraries(winding_train PUBLIC winding_denoise winding_input winding_report winding_science winding_engines)
