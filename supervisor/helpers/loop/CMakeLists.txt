add_library(ptyd_helper_loop STATIC event_loop.cc)
