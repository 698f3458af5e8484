# What ptyctl and ptyd-web share: options, help, and printing for people.
add_library(ptyd_command_line STATIC options.cc password_agent.cc print.cc suggest.cc timestamp.cc
  tty.cc values.cc web_options.cc)
target_link_libraries(ptyd_command_line PUBLIC ptyd_client PRIVATE absl::time)

# main(), for a program that defines Commands().
add_library(ptyd_command_line_main STATIC main.cc)
target_link_libraries(ptyd_command_line_main PUBLIC ptyd_command_line)
