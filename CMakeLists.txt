cmake_minimum_required(VERSION 3.25)
project(ptyd VERSION 0.2.0 LANGUAGES CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)
include(cmake/Settings.cmake)
include(cmake/Precompiled.cmake)

option(PTYD_DAEMON "Build the daemon and its helpers, and not only the clients" ON)
cmake_dependent_option(BUILD_TESTING "Build the tests" ON PTYD_DAEMON OFF)

add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(terminal)

if(PTYD_DAEMON)
  add_subdirectory(supervisor)
  add_subdirectory(units)
  add_subdirectory(policy)
endif()

add_subdirectory(client)
add_subdirectory(packaging)

if(PTYD_PRECOMPILE AND PTYD_DAEMON AND NOT CMAKE_BUILD_TYPE STREQUAL Release)
  ptyd_precompile(ptyd_daemon_headers DIRECTORIES supervisor/daemon supervisor/helpers/keeper)
  ptyd_precompile(ptyd_client_headers DIRECTORIES client HEADERS <nlohmann/json.hpp>)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
