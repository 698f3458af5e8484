add_library(ptyd_direct STATIC direct_backend.cc)
target_link_libraries(ptyd_direct PUBLIC ptyd_session PRIVATE ptyd_process_tree)
add_dependencies(ptyd_direct ptyd-reaper)
