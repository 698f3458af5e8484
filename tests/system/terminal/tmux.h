#pragma once

#include <string>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ptyd::test {

// A tmux server of alice's with one pane: a real terminal, whose state can be asked for.
class Tmux {
 public:
  explicit Tmux(const std::string& script, TerminalSize size = {});

  // The output of `tmux ARGS`, without a last newline.
  std::string Run(Args args) const;
  std::string Screen() const { return Run({"capture-pane", "-p"}); }
  // Expands variables such as #{cursor_x}.
  std::string Format(const std::string& format) const { return Run({"display", "-p", format}); }

  // Returns the screen once it shows `text`.
  std::string Await(const std::string& text) const;
  void AwaitFormat(const std::string& format, const std::string& value) const;

 private:
  TempDir directory_;
  Process server_;
};

}  // namespace ptyd::test
