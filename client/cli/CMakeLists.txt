find_package(nlohmann_json REQUIRED)

# What commands are made of.
add_library(ptyd_cli STATIC
  json.cc options.cc piped_input.cc print.cc signals.cc spawn_options.cc tty.cc values.cc web.cc)
target_link_libraries(ptyd_cli PUBLIC ptyd_client nlohmann_json::nlohmann_json)

# main(), for a program that defines Commands().
add_library(ptyd_cli_main STATIC main.cc)
target_link_libraries(ptyd_cli_main PUBLIC ptyd_cli)

add_executable(ptyctl
  attach.cc
  attached.cc
  check.cc
  commands.cc
  complete.cc
  control.cc
  detach_keys.cc
  export.cc
  history.cc
  list.cc
  mcp.cc
  policy.cc
  read.cc
  run.cc
  screen.cc
  secret.cc
  session_input.cc
  session_output.cc
  status.cc
  text_json.cc
  wait.cc
  write.cc
)
target_link_libraries(ptyctl PRIVATE ptyd_cli_main ptyd_mcp ptyd_outlet)
if(PTYD_STATIC_LIBRARIES AND NOT PTYD_SANITIZE)
  target_link_options(ptyctl PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
install(TARGETS ptyctl OPTIONAL)
