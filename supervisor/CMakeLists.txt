add_subdirectory(core)
add_subdirectory(direct)
add_subdirectory(journal)
add_subdirectory(launch)
