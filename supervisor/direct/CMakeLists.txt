add_library(ptyd_process_tree STATIC process_tree.cc)

add_executable(ptyd-reaper reaper.cc)
target_link_libraries(ptyd-reaper PRIVATE ptyd_process_tree)
install(TARGETS ptyd-reaper DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)

add_library(ptyd_direct STATIC direct_backend.cc)
target_link_libraries(ptyd_direct PUBLIC ptyd_core PRIVATE ptyd_process_tree)
add_dependencies(ptyd_direct ptyd-reaper)
