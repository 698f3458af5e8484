#pragma once

#include <string>

#include "tests/support/system_test.h"
#include "tests/system/terminal/tmux.h"

namespace ptyd::test {

inline const std::string kSetModes =
    R"(printf '\033[?1049h\033[?1h\033[?1000h\033[?1006h\033[?2004h\033[?25l'; )";
inline const std::string kModeFlags =
    "#{alternate_on}#{keypad_cursor_flag}#{mouse_standard_flag}#{mouse_sgr_flag}#{cursor_flag}";
inline const std::string kModesSet = "11110";
inline const std::string kModesAsNew = "00001";

// A person's terminal, in which `ptyctl ARGUMENTS` is run. Afterwards it shows what is typed.
class Person : public Tmux {
 public:
  explicit Person(const std::string& arguments, TerminalSize size = {})
      : Tmux(
            "echo earlier; modes=$(stty -g); ptyctl " + arguments +
                R"sh(; status=$?; [ "$(stty -g)" = "$modes" ] && echo "left with $status."; cat -v)sh",
            size) {}

  void Type(const std::string& text) const { Run({"send-keys", "-l", text}); }
  void Detach() const { Run({"send-keys", "C-]", "d"}); }
  // In brackets, if they have been asked for.
  void Paste(const std::string& text) const {
    Run({"set-buffer", text, ";", "paste-buffer", "-p"});
  }

  void ExpectRestored(int status) const {
    Await("left with " + std::to_string(status) + ".");
    EXPECT_EQ(Format(kModeFlags), kModesAsNew);
    Paste("plain");
    EXPECT_LACKS(Await("plain"), "200~plain");
  }
};

}  // namespace ptyd::test
