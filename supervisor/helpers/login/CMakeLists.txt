add_executable(ptyd-login main.cc)
target_link_options(ptyd-login PRIVATE LINKER:--as-needed)
install(TARGETS ptyd-login DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
