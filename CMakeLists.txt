cmake_minimum_required(VERSION 3.25)
project(ptyd VERSION 0.2.0 LANGUAGES CXX)

include(GNUInstallDirs)
include(cmake/Settings.cmake)
option(BUILD_TESTING "Build the tests" ON)

add_subdirectory(base)
add_subdirectory(proto)

add_subdirectory(terminal)

add_subdirectory(supervisor)
add_subdirectory(units)
add_subdirectory(policy)

add_subdirectory(client)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
