pkg_check_modules(SDBUS REQUIRED IMPORTED_TARGET sdbus-c++>=1.2)
pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
string(REGEX MATCH "^[0-9]+" sdbus_major ${SDBUS_VERSION})

add_library(ptyd_systemd STATIC
  background_logins.cc event_loop.cc notify.cc polkit.cc systemd_backend.cc
  dbus/bus.cc dbus/manager_calls.cc dbus/properties.cc
  processes/cgroups.cc processes/logins.cc processes/user_signal.cc
  units/runtime_space.cc units/service.cc units/slice_names.cc units/start_queue.cc
  units/stop_jobs.cc)
target_compile_definitions(ptyd_systemd PRIVATE PTYD_SDBUS_MAJOR=${sdbus_major})
target_link_libraries(ptyd_systemd PUBLIC ptyd_session PRIVATE PkgConfig::SDBUS PkgConfig::LIBSYSTEMD)
