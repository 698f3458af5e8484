# Runs as the user whose direct daemon it serves.
add_executable(ptyd-reaper main.cc)
target_link_libraries(ptyd-reaper PRIVATE ptyd_ipc)
install(TARGETS ptyd-reaper DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
