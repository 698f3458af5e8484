add_library(ptyd_client STATIC
  connection/bridge.cc connection/call.cc client.cc convert.cc connection/link.cc connection/local.cc names.cc connection/poller.cc connection/ssh.cc stream.cc
  connection/transport.cc input/typist.cc waiting.cc
  text/line_selector.cc text/screen.cc text/text.cc text/text_feed.cc input/typing.cc text/wait_for.cc trial.cc)
target_include_directories(ptyd_client PUBLIC ${PROJECT_SOURCE_DIR}/client/include)
target_link_libraries(ptyd_client PUBLIC ptyd_proto ptyd_terminal Threads::Threads PRIVATE PkgConfig::re2)
