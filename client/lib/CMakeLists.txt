add_library(ptyd_client STATIC
  client.cc convert.cc field_checks.cc monitoring.cc names.cc stream.cc trial.cc viewer.cc
  waiting.cc
  connection/bridge.cc connection/link.cc connection/local.cc connection/poller.cc
  connection/round_trip.cc connection/ssh.cc connection/transport.cc
  input/input_queue.cc input/typing.cc
  sandbox/answers.cc sandbox/log.cc sandbox/log_line.cc
  shell/banner.cc shell/command_output.cc shell/exec.cc shell/follow.cc shell/marks.cc
  shell/prompt.cc shell/scripts.cc
  ssh_agent/agent_lender.cc ssh_agent/agent_link.cc
  text/line_selector.cc text/screen.cc text/screen_condition.cc text/streams.cc text/text.cc
  text/text_feed.cc text/wait_for.cc)
target_include_directories(ptyd_client PUBLIC ${PROJECT_SOURCE_DIR}/client/include)
target_link_libraries(ptyd_client PUBLIC ptyd_proto ptyd_clean_text Threads::Threads
  PRIVATE ptyd_sandbox_proto PkgConfig::re2)
