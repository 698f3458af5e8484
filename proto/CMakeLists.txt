# Adds the code generated from a .proto file in the current source directory to a target.
function(ptyd_add_proto target file)
  cmake_path(GET file STEM stem)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.h)
  add_custom_command(OUTPUT ${generated}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/proto/ptyd.proto)
  set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${generated})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf-lite)
endfunction()

add_library(ptyd_proto STATIC errors.cc frame.cc)
ptyd_add_proto(ptyd_proto ptyd.proto)
target_link_libraries(ptyd_proto PUBLIC ptyd_base)

# What keepers say to clients. It is a library of its own, so that the daemon does not link it.
add_library(ptyd_sandbox_proto STATIC)
ptyd_add_proto(ptyd_sandbox_proto sandbox.proto)

# For clients in other languages.
install(FILES ptyd.proto sandbox.proto DESTINATION ${CMAKE_INSTALL_DATADIR}/ptyd)
