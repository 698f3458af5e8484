# What the daemon and its helpers share. It needs only the standard library.
add_library(ptyd_ipc STATIC launch_record.cc launch_rules.cc process_tree.cc rule_path.cc)
