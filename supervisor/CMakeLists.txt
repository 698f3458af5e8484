add_subdirectory(ipc)
add_subdirectory(helpers)
add_subdirectory(daemon)
