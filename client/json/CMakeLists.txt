find_package(nlohmann_json REQUIRED)

add_library(ptyd_json STATIC dialects.cc sandbox.cc session.cc)
target_link_libraries(ptyd_json PUBLIC ptyd_client nlohmann_json::nlohmann_json)
