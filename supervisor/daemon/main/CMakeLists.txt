add_executable(ptyd daemon.cc exit_deadline.cc listener.cc main.cc options.cc platform.cc)
target_link_libraries(ptyd PRIVATE
  ptyd_access ptyd_direct ptyd_journal ptyd_recording ptyd_screens ptyd_server ptyd_systemd)
add_dependencies(ptyd ptyd-keeper ptyd-launch ptyd-login)
install(TARGETS ptyd OPTIONAL)
