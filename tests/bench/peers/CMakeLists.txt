add_executable(peers_bench
  agent_steps.cc comparisons.cc main.cc neighbour.cc pipe.cc pressure.cc scaling.cc viewer.cc)
target_link_libraries(peers_bench PRIVATE ptyd_test_support ptyd_client ptyd_server)
