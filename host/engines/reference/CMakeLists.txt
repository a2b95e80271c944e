add_library(winding_reference STATIC judge.cpp layers.cpp network.cpp reference_engine.cpp)
target_link_libraries(winding_reference PUBLIC winding_core)
