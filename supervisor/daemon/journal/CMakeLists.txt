pkg_check_modules(LIBSYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

add_library(ptyd_journal STATIC fields.cc journal_audit.cc reader.cc)
target_link_libraries(ptyd_journal PUBLIC ptyd_session PRIVATE PkgConfig::LIBSYSTEMD)
# Without this, libsystemd's macros add the source location to every record.
target_compile_definitions(ptyd_journal PRIVATE SD_JOURNAL_SUPPRESS_LOCATION)

install(FILES ptyd.catalog DESTINATION lib/systemd/catalog)
