# What the daemon and its helpers share. It needs only the standard library. There are several
# libraries so that each program links only what it uses.
add_library(ptyd_channel STATIC channel.cc)
add_library(ptyd_hosts STATIC host_list.cc host_name.cc ip_address.cc)
add_library(ptyd_process_tree STATIC process_tree.cc)

add_library(ptyd_ipc STATIC launch_record.cc launch_rules.cc rule_path.cc)
target_link_libraries(ptyd_ipc PUBLIC ptyd_hosts ptyd_channel)
