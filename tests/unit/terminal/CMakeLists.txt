find_package(rapidcheck REQUIRED)

ptyd_unit_test(terminal_test
  SOURCES clean_text_test.cc emulator_test.cc highlights_test.cc keys_test.cc mouse_test.cc
    playback_filter_test.cc property_test.cc redraw_test.cc replay_filter_test.cc
    screen_model_test.cc utf8_test.cc
  LIBRARIES ptyd_clean_text ptyd_screen_model rapidcheck)
