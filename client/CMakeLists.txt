add_subdirectory(lib)
add_subdirectory(json)
add_subdirectory(outlet)
add_subdirectory(pool)
add_subdirectory(package)

add_subdirectory(tools)
add_subdirectory(mcp)
add_subdirectory(opencode)

add_subdirectory(command_line)
add_subdirectory(cli)

option(PTYD_WEB "Build ptyd-web, which needs Boost and npm" ON)
if(PTYD_WEB)
  add_subdirectory(web)
endif()
