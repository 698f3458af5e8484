# Pure code on the standard library alone, which keeps ptyd-screen small.
add_library(ptyd_terminal STATIC
  clean_text.cc keys.cc line_editor.cc modes.cc queries.cc replay_filter.cc scanner.cc unicode.cc)
