#pragma once

#include <string>
#include <string_view>

#include "terminal/modes.h"
#include "terminal/scanner.h"

namespace ptyd::terminal {

// Stands between a recording, which may be a stranger's, and the terminal that plays it. Only what
// is known to draw and do nothing else gets through, and each sequence is written anew, so the
// terminal cannot read it in another way.
//
// So a recording cannot make the terminal send anything, change what its keys and mouse send, reach
// the clipboard, the title, the palette, the window or a file, or erase the scrollback.
class PlaybackFilter {
 public:
  // Appends to `out` what the terminal is to get.
  void Feed(std::string_view bytes, std::string& out);

  // The output goes on after a gap: drops an unfinished sequence.
  void Interrupt() { scanner_.Reset(); }

  // Undoes the modes and colours that the output has set.
  void Restore(std::string& out);

 private:
  void PassControl(const Token& token, std::string& out);
  void PassEscape(const Token& token, std::string& out);
  void PassCsi(const Token& token, std::string& out);

  Scanner scanner_;
  // What has been let through has done to the terminal.
  Modes modes_;
  bool after_return_ = false;
};

}  // namespace ptyd::terminal
