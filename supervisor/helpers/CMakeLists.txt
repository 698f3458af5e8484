pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

add_subdirectory(keeper)
add_subdirectory(launch)
add_subdirectory(login)
add_subdirectory(loop)
add_subdirectory(reaper)
add_subdirectory(relay)
add_subdirectory(screen)
