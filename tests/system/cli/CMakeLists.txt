ptyd_system_test(cli_system_test
  SOURCES commands_test.cc connect_test.cc library_test.cc run_test.cc stall_test.cc
    habits_test.cc monitoring_test.cc
  LIBRARIES ptyd_client)
