add_library(winding_core STATIC engine.cpp models.cpp plan.cpp)
target_link_libraries(winding_core PUBLIC winding_options)
