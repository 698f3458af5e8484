ptyd_system_test(sandbox_system_test
  SOURCES commands_test.cc escape_test.cc everywhere.cc home_test.cc inner_socket_test.cc
          project_test.cc protected_test.cc shared_test.cc tools_test.cc)

ptyd_system_test(network_system_test SOURCES asking_test.cc network_test.cc)
target_link_libraries(network_system_test PRIVATE ptyd_relay_confinement)
