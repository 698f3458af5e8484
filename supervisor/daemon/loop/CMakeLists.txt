add_library(ptyd_loop STATIC fd_reserve.cc off_loop_queue.cc share.cc user_loop.cc worker.cc)
target_link_libraries(ptyd_loop PUBLIC ptyd_proto Threads::Threads)
