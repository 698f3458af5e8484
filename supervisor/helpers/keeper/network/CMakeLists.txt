# The rules that need no socket. A library, so that they can be tested alone.
add_library(ptyd_network_rules STATIC address_rule.cc name_table.cc)
target_link_libraries(ptyd_network_rules PUBLIC ptyd_hosts)

target_sources(ptyd-keeper PRIVATE
  catch_all.cc connections.cc decisions.cc dial.cc dialer.cc gate.cc listeners.cc network.cc
  relay_process.cc resolver_files.cc sockets.cc)
target_link_libraries(ptyd-keeper PRIVATE ptyd_network_rules Threads::Threads)
add_dependencies(ptyd-keeper ptyd-relay)
