# A library so that the tests can read the old format too.
add_library(ptyd_launch_release_0_1 STATIC release_0_1.cc)
target_link_libraries(ptyd_launch_release_0_1 PUBLIC ptyd_ipc)

add_executable(ptyd-launch
  file_view.cc file_view_plan.cc inherit.cc landlock.cc main.cc program.cc report.cc sandbox.cc
  syscall_filter.cc)
target_link_libraries(ptyd-launch PRIVATE ptyd_ipc ptyd_launch_release_0_1 PkgConfig::seccomp)
# It runs before every command, and loading libstdc++ would take longer than all else that it does.
target_link_options(ptyd-launch PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
install(TARGETS ptyd-launch DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
