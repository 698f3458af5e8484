ptyd_system_test(policy_system_test
  SOURCES check_test.cc inheritance_test.cc policy_test.cc polkit_test.cc recording_test.cc
    requested_recording_test.cc)
ptyd_system_test(limits_vm_test VM
  SOURCES limits_test.cc real_ptmx_test.cc ../sandbox/escape_test.cc)
