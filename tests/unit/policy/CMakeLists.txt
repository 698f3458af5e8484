ptyd_unit_test(policy_test
  SOURCES archive_test.cc decision_test.cc launch_test.cc parser_test.cc
  LIBRARIES ptyd_access ptyd_recording)
