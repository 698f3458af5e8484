pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

ptyd_unit_test(systemd_test
  SOURCES backend_test.cc event_loop_test.cc scripted_manager.cc slice_names_test.cc
    start_queue_test.cc
  LIBRARIES ptyd_systemd ptyd_session_fakes PkgConfig::LIBSYSTEMD)
