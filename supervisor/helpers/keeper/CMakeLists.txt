add_subdirectory(view)

add_executable(ptyd-keeper
  init.cc inner_socket.cc keeper.cc main.cc sandbox_log.cc
  view/guard/guard.cc view/guard/patrol.cc)
target_link_libraries(ptyd-keeper PRIVATE
  ptyd_helper_loop ptyd_keeper_view ptyd_launch_steps ptyd_proto ptyd_sandbox_proto)
add_subdirectory(network)
install(TARGETS ptyd-keeper DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
