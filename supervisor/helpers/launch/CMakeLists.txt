# A library so that the tests can read the old format too.
add_library(ptyd_launch_release_0_1 STATIC release_0_1.cc)
target_link_libraries(ptyd_launch_release_0_1 PUBLIC ptyd_ipc)

# What ptyd-keeper shares, since it is started in the same way.
add_library(ptyd_launch_steps STATIC inherit.cc order.cc report.cc)
target_link_libraries(ptyd_launch_steps PUBLIC ptyd_ipc PRIVATE ptyd_launch_release_0_1)

add_executable(ptyd-launch
  hand_over.cc landlock.cc main.cc own_keeper.cc program.cc sandbox.cc sealed_self.cc
  syscall_filter.cc)
target_link_libraries(ptyd-launch PRIVATE ptyd_launch_steps ptyd_subprocess PkgConfig::seccomp)
# It runs before every command, and loading libstdc++ would take longer than all else that it does.
target_link_options(ptyd-launch PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
install(TARGETS ptyd-launch DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
