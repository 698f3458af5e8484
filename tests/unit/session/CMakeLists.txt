# The fuzzers use these too.
add_library(ptyd_session_fakes STATIC fake_backend.cc fake_host.cc fake_loop.cc)
target_link_libraries(ptyd_session_fakes PUBLIC ptyd_session)

find_package(rapidcheck REQUIRED)
ptyd_unit_test(session_test
  SOURCES leases_test.cc outcome_test.cc pipes_test.cc quotas_test.cc recovery_test.cc
    ring_test.cc sandboxes_test.cc share_test.cc units_test.cc validate_test.cc writer_table_test.cc
  LIBRARIES ptyd_session_fakes rapidcheck)
target_compile_definitions(session_test PRIVATE PTYD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")
