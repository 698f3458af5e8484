# Tests that need no daemon and no root. `ctest -L unit` runs them; the target `unit_tests` builds them.
add_custom_target(unit_tests)

# ptyd_unit_test(NAME SOURCES a_test.cc ... LIBRARIES target ...) builds bin/NAME.
function(ptyd_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300)
endfunction()

add_subdirectory(ipc)
add_subdirectory(journal)
add_subdirectory(proto)
add_subdirectory(terminal)
add_subdirectory(activity)
add_subdirectory(policy)
add_subdirectory(cli)
add_subdirectory(screen)
add_subdirectory(tools)
add_subdirectory(json)
add_subdirectory(session)
add_subdirectory(server)

if(PTYD_WEB)
  add_subdirectory(web)
endif()
