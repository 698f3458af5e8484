find_package(nlohmann_json REQUIRED)

add_library(ptyd_test_support STATIC
  check.cc connection.cc daemon.cc descriptors.cc driver.cc files.cc json.cc process.cc
  system_test.cc users.cc)
target_link_libraries(ptyd_test_support PUBLIC ptyd_proto GTest::gtest nlohmann_json::nlohmann_json)
