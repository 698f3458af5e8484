#pragma once

#include <string>

#include "base/status.h"
#include "client/command_line/tty.h"

namespace ptyd::cli {

// The terminal's alternate screen with raw keys, from Enter until Leave or the end of this object.
class FullScreen {
 public:
  FullScreen() = default;
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen() { Leave(); }

  absl::Status Enter();
  void Leave();

  // As many of the lines of `text` as fit, and `footer` on the last row.
  absl::Status Draw(const std::string& text, const std::string& footer) const;

 private:
  RawMode raw_;
  bool entered_ = false;
};

}  // namespace ptyd::cli
