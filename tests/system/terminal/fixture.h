#pragma once

#include <cstddef>
#include <string>

#include "tests/support/system_test.h"

namespace ptyd::test {

// Ends a script: it goes on to show every byte that it is sent, with ESC as ^[ and CR as ^M.
inline const std::string kShowInput = "stty raw -echo; printf 'READY\\r\\n'; exec cat -v";

// Prints twice as much as is kept. The last line is 40000, after many zeros.
inline const std::string kOverflowRing = "seq -f %0100g 40000; ";

class TerminalTest : public SystemTest {
 protected:
  // `ptyctl --json wait ID CONDITIONS`, which must be met.
  Json Await(const std::string& id, Args conditions);
  // Returns the id once the script has printed READY.
  std::string SpawnReady(const std::string& script, const Args& options = {});
  // Returns the id once the script has ended.
  std::string RunToEnd(const std::string& script, const Args& options = {});

  // For a script that ends in kShowInput: all that it has been sent by now.
  std::string InputSeenBy(const std::string& id);

  // Expects the screen to be what tmux makes of the same output, and returns it.
  Json ScreenAsInTmux(const std::string& id);
};

// The rows of `ptyctl --json screen`, with newlines between them.
std::string RowsOf(const Json& screen);
size_t Occurrences(const std::string& text, const std::string& part);

}  // namespace ptyd::test
