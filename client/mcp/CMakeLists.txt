add_library(ptyd_mcp STATIC channel.cc jobs.cc server.cc)
target_link_libraries(ptyd_mcp PUBLIC ptyd_outlet ptyd_tools)
