ptyd_unit_test(server_test SOURCES loose_names_test.cc requests_test.cc streams_test.cc
  LIBRARIES ptyd_server ptyd_session_fakes)
