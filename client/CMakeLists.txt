add_subdirectory(lib)
add_subdirectory(package)

add_subdirectory(cli)
