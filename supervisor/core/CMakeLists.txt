add_library(ptyd_core STATIC
  activity.cc
  worker.cc)
target_link_libraries(ptyd_core PUBLIC ptyd_proto Threads::Threads)
