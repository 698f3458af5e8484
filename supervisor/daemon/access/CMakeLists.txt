find_package(tomlplusplus REQUIRED)

set(shipped_policy_file ${PROJECT_SOURCE_DIR}/policy/policy.toml)
file(READ ${shipped_policy_file} shipped_policy)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shipped_policy_file})
configure_file(policy/shipped_policy.cc.in shipped_policy.cc @ONLY)

add_library(ptyd_access STATIC
  policy_gatekeeper.cc problems.cc
  accounts/accounts.cc accounts/pam_limits.cc
  policy/limit_kinds.cc policy/network_keys.cc policy/policy_file.cc
  policy/policy_parser.cc policy/toml_table.cc
  spawn/decision.cc spawn/environment.cc spawn/inheritance.cc spawn/profile_choice.cc
  spawn/secrets.cc
  ${CMAKE_CURRENT_BINARY_DIR}/shipped_policy.cc)
target_link_libraries(ptyd_access
  PUBLIC ptyd_session ptyd_ipc PRIVATE tomlplusplus::tomlplusplus)
