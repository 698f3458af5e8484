add_library(ptyd_server STATIC
  call.cc connection.cc connection_handlers.cc control_handlers.cc list_stream.cc
  parsed_request.cc peer.cc query_handlers.cc requests.cc server.cc session_stream.cc)
target_link_libraries(ptyd_server PUBLIC ptyd_core)
