add_library(ptyd_mcp STATIC channel.cc chat.cc jobs.cc progress.cc revisions.cc server.cc)
target_link_libraries(ptyd_mcp PUBLIC ptyd_outlet ptyd_tools)
