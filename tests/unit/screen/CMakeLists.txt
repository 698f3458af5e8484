ptyd_unit_test(screen_test
  SOURCES session_screen_test.cc
  LIBRARIES ptyd_screens ptyd_session_fakes)
