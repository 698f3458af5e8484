ptyd_unit_test(web_test SOURCES access_test.cc text_test.cc LIBRARIES ptyd_web)
