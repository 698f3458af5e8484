add_library(ptyd_base STATIC escape.cc io.cc log.cc paths.cc random.cc socket.cc status.cc units.cc)
target_link_libraries(ptyd_base PUBLIC absl::status absl::statusor absl::strings absl::str_format)
set_source_files_properties(paths.cc PROPERTIES COMPILE_DEFINITIONS
  "PTYD_VERSION=\"${PROJECT_VERSION}\";PTYD_LIBEXECDIR=\"${PTYD_LIBEXECDIR}\"")

# Also a library by itself, for the helpers that do without Abseil.
target_sources(ptyd_base PRIVATE subprocess.cc)
add_library(ptyd_subprocess STATIC paths.cc subprocess.cc)
