ptyd_unit_test(ipc_test
  SOURCES channel_test.cc encoding_test.cc network_rules_test.cc relay_checks_test.cc
    relay_connection_test.cc release_0_1_test.cc subprocess_test.cc
  LIBRARIES ptyd_base ptyd_ipc ptyd_network_rules ptyd_relay ptyd_screen_release_0_1)
add_dependencies(ipc_test ptyd-launch ptyd-reaper)
