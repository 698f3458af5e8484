find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)

add_subdirectory(page)

# A target of its own, so that a unity build does not put Beast in front of the rest.
add_library(ptyd_web_http STATIC http.cc)
target_link_libraries(ptyd_web_http PUBLIC ptyd_base Threads::Threads PRIVATE Boost::headers)

add_library(ptyd_web STATIC
  access.cc bodies.cc call.cc checkpoint.cc documents.cc event_feed.cc failure.cc
  framing.cc listener.cc page_relay.cc page_routes.cc pty_events.cc pty_relay.cc pty_routes.cc
  relay.cc resize_bursts.cc router.cc scope.cc shells.cc url.cc utf16.cc workspace.cc)
target_link_libraries(ptyd_web
  PUBLIC ptyd_client ptyd_pool ptyd_terminal ptyd_web_http
  PRIVATE ptyd_page absl::cord Boost::headers nlohmann_json::nlohmann_json)

add_executable(ptyd-web main.cc)
target_link_libraries(ptyd-web PRIVATE ptyd_web ptyd_cli_main)
install(TARGETS ptyd-web DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
