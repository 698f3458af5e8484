ptyd_unit_test(tools_test SOURCES compact_test.cc parameters_test.cc tools_test.cc
  LIBRARIES ptyd_tools)
