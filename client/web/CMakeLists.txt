find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED)

add_subdirectory(page)

# A target of its own, so that a unity build does not put Beast in front of the rest.
add_library(ptyd_web_http STATIC http/http.cc)
target_link_libraries(ptyd_web_http PUBLIC ptyd_base Threads::Threads PRIVATE Boost::headers)

add_library(ptyd_web STATIC
  bodies.cc documents.cc failure.cc relay.cc request_context.cc resize_bursts.cc router.cc shells.cc
  browser/page_relay.cc browser/page_routes.cc browser/workspace.cc
  http/access.cc http/listener.cc http/url.cc
  opencode/checkpoint.cc opencode/framing.cc opencode/project_scope.cc opencode/pty_events.cc
  opencode/pty_relay.cc opencode/pty_routes.cc opencode/utf16.cc)
target_link_libraries(ptyd_web
  PUBLIC ptyd_client ptyd_pool ptyd_terminal ptyd_web_http
  PRIVATE ptyd_json ptyd_page absl::cord Boost::headers nlohmann_json::nlohmann_json)

add_executable(ptyd-web main.cc)
target_link_libraries(ptyd-web PRIVATE ptyd_web ptyd_command_line_main)
install(TARGETS ptyd-web DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
