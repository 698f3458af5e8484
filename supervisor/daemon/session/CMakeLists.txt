add_library(ptyd_session STATIC
  activity_probe.cc caller_process.cc command_files.cc describe.cc input_queue.cc launch.cc
  leases.cc marks.cc outcome.cc process_usage.cc quotas.cc recovery.cc registry.cc session.cc
  shell_commands.cc spawner.cc validate.cc
  pipes/pipe_end.cc pipes/pipe_input.cc pipes/pipe_output.cc pipes/pipes.cc
  sandbox/keeper_channel.cc sandbox/sandboxes.cc
  terminal/activity.cc terminal/hangup.cc terminal/proc_task.cc terminal/pty.cc
  terminal/terminal_input.cc terminal/terminal_io.cc)
target_link_libraries(ptyd_session PUBLIC ptyd_ipc ptyd_loop ptyd_storage)
