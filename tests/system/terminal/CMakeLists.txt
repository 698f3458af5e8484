ptyd_system_test(terminal_system_test
  SOURCES attach_test.cc confinement_test.cc editing_test.cc fixture.cc joining_test.cc
    programs_test.cc reading_test.cc screen_test.cc shell_test.cc suspend_test.cc tmux.cc
    typing_test.cc
  LIBRARIES ptyd_client ptyd_screen_confinement)
