add_library(ptyd_core STATIC
  activity.cc caller_process.cc
  describe.cc encoded_fields.cc fd_reserve.cc hangup.cc input_queue.cc launch.cc
  leases.cc marks.cc outcome.cc pty.cc quotas.cc recovery.cc registry.cc ring.cc session.cc
  session_file.cc share.cc spawner.cc stored_names.cc terminal_io.cc user_loop.cc validate.cc
  worker.cc writer_table.cc)
ptyd_add_proto(ptyd_core stored.proto)
target_link_libraries(ptyd_core PUBLIC ptyd_proto Threads::Threads)
