ptyd_unit_test(tools_test SOURCES parameters_test.cc tools_test.cc LIBRARIES ptyd_tools)
