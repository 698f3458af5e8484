ptyd_unit_test(library_test
  SOURCES patience_test.cc call_options_test.cc reconnect_test.cc sandbox_test.cc
    scripted_daemon.cc stream_test.cc viewer_test.cc
  LIBRARIES ptyd_client ptyd_pool ptyd_sandbox_proto)
