find_package(nlohmann_json REQUIRED)

# The parts that unit tests link too.
add_library(ptyd_cli STATIC attach/detach_keys.cc attach/key_decoder.cc attach/loop_probe.cc
  attach/piped_input.cc json.cc sandbox/report.cc signals.cc
  prometheus.cc session_cells.cc spawn_options.cc top/load.cc)
target_link_libraries(ptyd_cli PUBLIC ptyd_command_line ptyd_json nlohmann_json::nlohmann_json)

add_executable(ptyctl
  commands.cc
  secret.cc
  several.cc
  attach/attached.cc
  attach/echo_wait.cc
  attach/choice.cc
  attach/link_watch.cc
  attach/place.cc
  attach/session_input.cc
  attach/session_output.cc
  attach/suspend_key.cc
  commands/attach.cc
  commands/check.cc
  commands/complete.cc
  commands/control.cc
  commands/detach.cc
  commands/exec.cc
  commands/export.cc
  commands/history.cc
  commands/list.cc
  commands/mcp.cc
  commands/metrics.cc
  commands/policy.cc
  commands/read.cc
  commands/rename.cc
  commands/recordings.cc
  commands/replay.cc
  commands/run.cc
  commands/sandbox.cc
  commands/sandbox_homes.cc
  commands/sandbox_network.cc
  commands/screen.cc
  commands/status.cc
  commands/top.cc
  commands/wait.cc
  commands/web.cc
  commands/write.cc
  pipes/piped_run.cc
  recording/pages.cc
  sandbox/request_bell.cc
  top/full_screen.cc
)
target_link_libraries(ptyctl PRIVATE ptyd_cli ptyd_command_line_main ptyd_mcp ptyd_outlet)
if(PTYD_STATIC_LIBRARIES AND NOT PTYD_SANITIZE)
  target_link_options(ptyctl PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
install(TARGETS ptyctl OPTIONAL)
