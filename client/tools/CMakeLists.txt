find_package(nlohmann_json REQUIRED)

add_library(ptyd_tools STATIC
  awaited.cc calls.cc compact.cc definitions.cc digest.cc environment.cc errors.cc escapes.cc
  excerpt.cc exit_watch.cc ledger.cc output.cc parameters.cc permissions.cc results.cc
  sandbox_notes.cc sandboxes.cc schema.cc screen_view.cc shell_call.cc shell_line.cc slots.cc
  toolbox.cc waits.cc)
target_link_libraries(ptyd_tools
  PUBLIC ptyd_client ptyd_json ptyd_pool nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE absl::strings absl::str_format PkgConfig::re2)
