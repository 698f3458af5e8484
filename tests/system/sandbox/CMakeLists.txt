ptyd_system_test(sandbox_system_test
  SOURCES escape_test.cc everywhere.cc inner_socket_test.cc shared_test.cc tools_test.cc)
