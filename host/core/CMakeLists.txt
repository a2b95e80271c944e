add_library(winding_core STATIC engine.cpp host_memory.cpp models.cpp plan.cpp)
target_link_libraries(winding_core PUBLIC winding_options)
