add_library(ptyd_client STATIC
  bridge.cc call.cc client.cc convert.cc link.cc local.cc names.cc poller.cc ssh.cc stream.cc
  transport.cc typist.cc utf8.cc waiting.cc
  line_selector.cc screen.cc text.cc text_feed.cc typing.cc wait_for.cc trial.cc)
target_include_directories(ptyd_client PUBLIC ${PROJECT_SOURCE_DIR}/client/include)
target_link_libraries(ptyd_client PUBLIC ptyd_proto ptyd_terminal Threads::Threads PRIVATE PkgConfig::re2)
