pkg_check_modules(SDBUS REQUIRED IMPORTED_TARGET sdbus-c++>=1.2)
pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
string(REGEX MATCH "^[0-9]+" sdbus_major ${SDBUS_VERSION})

add_library(ptyd_systemd STATIC
  dbus/bus.cc event_loop.cc logins.cc dbus/manager_calls.cc notify.cc polkit.cc dbus/properties.cc runtime_space.cc
  service.cc slices.cc start_queue.cc stop_jobs.cc systemd_backend.cc user_signal.cc)
target_compile_definitions(ptyd_systemd PRIVATE PTYD_SDBUS_MAJOR=${sdbus_major})
target_link_libraries(ptyd_systemd PUBLIC ptyd_session PRIVATE PkgConfig::SDBUS PkgConfig::LIBSYSTEMD)
