# Pure code without Abseil or protobuf, which keeps ptyd-screen small.
add_library(ptyd_terminal STATIC charsets.cc keys.cc modes.cc mouse.cc queries.cc replay_filter.cc
  playback_filter.cc scanner.cc snapshot.cc unicode.cc)

add_library(ptyd_engine STATIC emulator.cc emulator_cursor.cc emulator_editing.cc grid.cc labels.cc
  pen.cc reflow.cc row.cc row_text.cc string_table.cc)
target_link_libraries(ptyd_engine PUBLIC ptyd_terminal)

add_library(ptyd_clean_text STATIC clean_text.cc highlights.cc line_joiner.cc plain_lines.cc)
target_link_libraries(ptyd_clean_text PUBLIC ptyd_engine)

if(PTYD_DAEMON)
  add_library(ptyd_screen_model STATIC backlog.cc redraw.cc screen_model.cc scrollback.cc)
  target_link_libraries(ptyd_screen_model PUBLIC ptyd_engine)
endif()
