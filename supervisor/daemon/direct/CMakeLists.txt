add_library(ptyd_direct STATIC direct_backend.cc)
target_link_libraries(ptyd_direct PUBLIC ptyd_session)
add_dependencies(ptyd_direct ptyd-reaper)
