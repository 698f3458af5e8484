# All that reads a sandbox's bytes. A library, so that it can be tested and fuzzed.
add_library(ptyd_relay STATIC
  connection.cc dns.cc flow.cc http_check.cc name_check.cc relay.cc tls_check.cc)
target_link_libraries(ptyd_relay PUBLIC ptyd_channel ptyd_hosts)

add_library(ptyd_relay_confinement STATIC confine.cc)
target_link_libraries(ptyd_relay_confinement PRIVATE PkgConfig::seccomp)

add_executable(ptyd-relay main.cc)
target_link_libraries(ptyd-relay PRIVATE ptyd_relay ptyd_relay_confinement)
# There can be one for each sandbox, and a shared libstdc++ would cost more than all else in it.
target_link_options(ptyd-relay PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
install(TARGETS ptyd-relay DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
