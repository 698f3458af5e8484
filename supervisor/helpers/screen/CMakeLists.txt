# Runs as nobody, or as the user of a daemon that is not root's.
add_library(ptyd_screen_confinement STATIC confine.cc)
target_link_libraries(ptyd_screen_confinement PRIVATE PkgConfig::seccomp)

add_executable(ptyd-screen main.cc)
target_link_libraries(ptyd-screen PRIVATE ptyd_screen_model ptyd_screen_confinement)
# There can be one for each session, and a shared libstdc++ would cost each more than its screen.
target_link_options(ptyd-screen PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
install(TARGETS ptyd-screen DESTINATION ${PTYD_LIBEXECDIR} OPTIONAL)
