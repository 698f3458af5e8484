ptyd_unit_test(json_test SOURCES dialects_test.cc LIBRARIES ptyd_json ptyd_tools)
