ptyd_unit_test(cli_test
  SOURCES detach_keys_test.cc options_test.cc piped_input_test.cc sandbox_report_test.cc
    monitoring_test.cc suggest_test.cc timestamp_test.cc values_test.cc
  LIBRARIES ptyd_cli)
