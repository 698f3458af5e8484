add_executable(screen_probe screen_probe.cc)
target_link_libraries(screen_probe PRIVATE ptyd_screen_model)
# It runs on the host, even if it was built in a guest of a later release.
if(NOT PTYD_SANITIZE)
  target_link_options(screen_probe PRIVATE -static)
endif()
