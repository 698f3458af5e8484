ptyd_system_test(remote_system_test
  SOURCES login_test.cc remote_test.cc ssh_agent_test.cc ../terminal/tmux.cc
  LIBRARIES ptyd_client)
