ptyd_system_test(load_system_test SOURCES exhaustion_test.cc fairness_test.cc soak_test.cc)
