find_package(nlohmann_json REQUIRED)

add_library(winding_io STATIC files.cpp json.cpp)
target_link_libraries(winding_io PUBLIC winding_settings PRIVATE nlohmann_json::nlohmann_json)
