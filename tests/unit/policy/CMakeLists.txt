ptyd_unit_test(policy_test
  SOURCES archive_test.cc decision_test.cc format_test.cc gatekeeper_test.cc git_files_test.cc
    launch_test.cc network_test.cc parser_test.cc
  LIBRARIES ptyd_access ptyd_keeper_survey ptyd_launch_release_0_1 ptyd_recording
    ptyd_session_fakes)
target_compile_definitions(policy_test PRIVATE PTYD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
