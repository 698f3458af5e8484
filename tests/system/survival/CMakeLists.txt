add_executable(chaos_actor chaos_actor.cc)

ptyd_system_test(survival_test SOURCES
  chaos_test.cc history_test.cc managed.cc manager_limit_test.cc operators_test.cc pipes_test.cc
  recovery_test.cc restart_test.cc root_processes_test.cc stops_test.cc
  LIBRARIES ptyd_client ptyd_session)
add_dependencies(survival_test chaos_actor)
