ptyd_system_test(contract_test SOURCES
  bad_input_test.cc contract.cc direct_test.cc leases_test.cc pipes_test.cc results_test.cc
  running_test.cc sessions_test.cc)
