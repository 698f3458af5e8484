# libFuzzer programs. With PTYD_FUZZ, the target `fuzzers` builds them and `ctest -L fuzz` runs each
# for a few seconds from a fixed seed. Any other build only compiles them.
add_custom_target(fuzzers)

# ptyd_fuzzer(NAME SOURCES a_fuzz.cc ... LIBRARIES target ... [OPTIONS -flag ...]) builds bin/NAME.
# It uses the dictionary NAME.dict, if there is one.
function(ptyd_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;OPTIONS")
  if(PTYD_FUZZ)
    add_executable(${name} ${arg_SOURCES})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    file(GLOB dictionary ${name}.dict)
    list(TRANSFORM dictionary PREPEND -dict=)
    add_test(NAME ${name}
      COMMAND ${name} -seed=1 -max_total_time=10 -timeout=60 -verbosity=0 -close_fd_mask=2
        ${dictionary} ${arg_OPTIONS})
    set_tests_properties(${name} PROPERTIES LABELS fuzz)
  else()
    add_library(${name} OBJECT ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  add_dependencies(fuzzers ${name})
endfunction()

ptyd_fuzzer(frame_fuzz SOURCES frame_fuzz.cc LIBRARIES ptyd_proto)
ptyd_fuzzer(launch_fuzz SOURCES launch_fuzz.cc LIBRARIES ptyd_session ptyd_ipc)
ptyd_fuzzer(policy_fuzz SOURCES policy_fuzz.cc LIBRARIES ptyd_access)
ptyd_fuzzer(relay_fuzz SOURCES relay_fuzz.cc LIBRARIES ptyd_relay)
ptyd_fuzzer(terminal_fuzz SOURCES terminal_fuzz.cc LIBRARIES ptyd_clean_text ptyd_screen_model)

# Each input runs a whole core. Weighing so much coverage would take most of the time, and too few
# inputs are tried for them to grow slowly.
set(whole_daemon -entropic=0 -len_control=0 -max_len=256)
ptyd_fuzzer(request_fuzz SOURCES request_fuzz.cc LIBRARIES ptyd_session_fakes ptyd_server
  OPTIONS ${whole_daemon})
ptyd_fuzzer(stored_fuzz SOURCES stored_fuzz.cc LIBRARIES ptyd_session_fakes OPTIONS ${whole_daemon})
