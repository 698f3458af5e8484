# The daemon's side. It must never link terminal/.
add_library(ptyd_screens STATIC
  answerer.cc helper.cc process.cc screens.cc session_screen.cc size_history.cc)
target_link_libraries(ptyd_screens PUBLIC ptyd_session)
add_dependencies(ptyd_screens ptyd-screen)
