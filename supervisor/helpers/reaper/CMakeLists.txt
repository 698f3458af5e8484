add_executable(ptyd-reaper main.cc release_0_1.cc sandbox_orphans.cc)
target_link_libraries(ptyd-reaper PRIVATE ptyd_channel ptyd_process_tree ptyd_subprocess)
install(TARGETS ptyd-reaper DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
