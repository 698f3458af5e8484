ptyd_unit_test(activity_test SOURCES activity_test.cc LIBRARIES ptyd_session)
