ptyd_system_test(sandbox_system_test
  SOURCES escape_test.cc everywhere.cc home_test.cc inner_socket_test.cc project_test.cc
          protected_test.cc shared_test.cc tools_test.cc)
