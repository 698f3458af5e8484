#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ptyd::cli {

// Makes any bytes arrive unchanged through a terminal that was spawned with `piped_input`. Such a
// terminal is canonical, since only then can it give an EOF. So its two special characters are
// quoted, and a long line is passed on in pieces by ^D, which within a line is no EOF.
class PipedInputEncoder {
 public:
  std::string Encode(std::string_view data);
  // Passes on an unfinished line.
  std::string Flush();
  // That, and one EOF.
  std::string End();

 private:
  size_t line_bytes_ = 0;
};

}  // namespace ptyd::cli
