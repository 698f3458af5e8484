add_library(ptyd_server STATIC
  call.cc connection.cc handlers/connection.cc handlers/control.cc handlers/list_stream.cc
  handlers/metrics.cc
  parsed_request.cc peer.cc handlers/queries.cc handlers/recordings.cc
  handlers/sandbox.cc requests.cc server.cc handlers/session_stream.cc)
target_link_libraries(ptyd_server PUBLIC ptyd_session)
