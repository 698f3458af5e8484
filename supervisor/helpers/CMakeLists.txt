pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

add_subdirectory(launch)
add_subdirectory(reaper)
add_subdirectory(screen)
