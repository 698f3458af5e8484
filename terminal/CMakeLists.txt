# Pure code without Abseil or protobuf, which keeps ptyd-screen small.
add_library(ptyd_terminal STATIC clean_text.cc keys.cc line_editor.cc modes.cc queries.cc
  replay_filter.cc scanner.cc snapshot.cc unicode.cc)

# Apart, so that clients do not need libvterm.
if(PTYD_DAEMON)
  pkg_check_modules(vterm REQUIRED IMPORTED_TARGET GLOBAL vterm)
  add_library(ptyd_screen_model STATIC emulator.cc grid.cc pen.cc screen_model.cc)
  target_link_libraries(ptyd_screen_model PUBLIC ptyd_terminal PRIVATE PkgConfig::vterm)
endif()
