#pragma once

#include <termios.h>

#include <optional>

#include "ptyd/session.h"

// The terminal that ptyctl itself runs on.
namespace ptyd::cli {

// Within the protocol's limits. Unset if `fd` is no terminal, or one that has no size.
std::optional<TerminalSize> SizeOfTerminal(int fd);
// That of the first standard stream that has one.
std::optional<TerminalSize> OwnTerminalSize();
PixelSize OwnTerminalPixels();

// Whether `fd` is a terminal that does not turn a newline into CRLF at the moment.
bool NeedsCarriageReturn(int fd);

// Standard input's terminal in raw mode, from Enter until Leave or the end of this object.
class RawMode {
 public:
  RawMode() = default;
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode() { Leave(); }

  // Does nothing in a background job, whose terminal is another's. Output is made raw only if
  // standard output is a terminal: the rest of a pipeline still needs its newlines translated.
  void Enter();
  void Leave();
  bool entered() const { return saved_.has_value(); }

 private:
  std::optional<termios> saved_;
};

}  // namespace ptyd::cli
