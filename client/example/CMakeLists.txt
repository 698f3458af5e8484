# A project of its own, built against an installed ptyd.
cmake_minimum_required(VERSION 3.25)
project(ptyd_example LANGUAGES CXX)

find_package(ptyd REQUIRED)
add_executable(supervise supervise.cc)
target_link_libraries(supervise PRIVATE ptyd::client)
