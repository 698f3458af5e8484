add_subdirectory(lib)
add_subdirectory(pool)
add_subdirectory(package)

add_subdirectory(tools)
add_subdirectory(mcp)
add_subdirectory(opencode)

add_subdirectory(cli)
