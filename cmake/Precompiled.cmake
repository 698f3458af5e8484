# Without optimisation, most of the compiler's time goes on reading the libraries' headers again for
# each file. This reads them once for a whole directory.
#
# It hides a missing include of one of these headers, so it is off by default. None of the project's
# own headers is among them.
option(PTYD_PRECOMPILE "Precompile the libraries' headers for unoptimised code" OFF)

# ptyd_precompile(NAME DIRECTORIES dir ... [HEADERS <header> ...] [LIBRARIES target ...])
# Call it after the directories have been added, from where their compiler options apply.
function(ptyd_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DIRECTORIES;HEADERS;LIBRARIES")
  # A precompiled header only suits code that has the same options.
  set(options -fPIC -pthread)

  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PRIVATE ${options})
  target_link_libraries(${name} PRIVATE absl::statusor protobuf::libprotobuf-lite ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE <absl/status/statusor.h> <absl/strings/str_cat.h>
    <google/protobuf/extension_set.h> <google/protobuf/generated_message_util.h> <chrono>
    <functional> <map> <memory> <optional> <string> <variant> <vector> ${arg_HEADERS})

  while(arg_DIRECTORIES)
    list(POP_FRONT arg_DIRECTORIES directory)
    get_directory_property(below DIRECTORY ${directory} SUBDIRECTORIES)
    list(APPEND arg_DIRECTORIES ${below})
    get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type MATCHES "^(EXECUTABLE|STATIC_LIBRARY|OBJECT_LIBRARY)$")
        target_compile_options(${target} PRIVATE ${options})
        target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
        target_precompile_headers(${target} REUSE_FROM ${name})
      endif()
    endforeach()
  endwhile()
endfunction()
