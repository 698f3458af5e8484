# Tests that run as root in tests/testbed, against the installed programs. `ctest -L system` runs
# them; the target `system_tests` builds them. Each directory here is one program.
add_custom_target(system_tests)

# ptyd_system_test(NAME [VM] SOURCES a_test.cc ... [LIBRARIES target ...]) builds bin/NAME. With VM
# it runs in an emulated machine instead, under the label vm.
function(ptyd_system_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "VM" "" "SOURCES;LIBRARIES")
  set(kind system)
  if(arg_VM)
    set(kind vm)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ptyd_test_support ${arg_LIBRARIES} GTest::gtest_main)
  add_dependencies(system_tests ${name})
  add_test(NAME ${name}
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/${kind}-test ${PROJECT_BINARY_DIR} ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS ${kind} TIMEOUT 1500 ENVIRONMENT NAME=${name})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
