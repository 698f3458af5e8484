add_library(ptyd_screen_confinement STATIC confine.cc)
target_link_libraries(ptyd_screen_confinement PUBLIC ptyd_channel PRIVATE PkgConfig::seccomp)

# A library so that the tests can read the old format too.
add_library(ptyd_screen_release_0_1 STATIC release_0_1.cc)
target_link_libraries(ptyd_screen_release_0_1 PUBLIC ptyd_channel)

add_executable(ptyd-screen main.cc)
target_link_libraries(ptyd-screen
  PRIVATE ptyd_screen_confinement ptyd_screen_model ptyd_screen_release_0_1)
# There can be one for each session, and a shared libstdc++ would cost each more than its screen.
target_link_options(ptyd-screen PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
install(TARGETS ptyd-screen DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
