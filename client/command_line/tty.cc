#include "client/command_line/tty.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "client/command_line/password_agent.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

bool InBackground() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// The first standard stream that has a size, or -1.
int OwnTerminal() {
  for (const int fd : {STDOUT_FILENO, STDIN_FILENO, STDERR_FILENO}) {
    if (SizeOfTerminal(fd)) return fd;
  }
  return -1;
}

}  // namespace

std::optional<TerminalSize> SizeOfTerminal(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) < 0 || size.ws_col == 0 || size.ws_row == 0) return std::nullopt;
  return TerminalSize{std::min<uint32_t>(size.ws_col, kMaxCols),
                      std::min<uint32_t>(size.ws_row, kMaxRows)};
}

std::optional<TerminalSize> OwnTerminalSize() { return SizeOfTerminal(OwnTerminal()); }

PixelSize OwnTerminalPixels() {
  winsize size{};
  if (ioctl(OwnTerminal(), TIOCGWINSZ, &size) < 0) return {};
  return {size.ws_xpixel, size.ws_ypixel};
}

bool NeedsCarriageReturn(int fd) {
  termios modes{};
  return tcgetattr(fd, &modes) == 0 && (modes.c_oflag & OPOST) == 0;
}

void RawMode::Enter() {
  StopPasswordAgent();
  termios before{};
  if (entered() || InBackground() || tcgetattr(STDIN_FILENO, &before) < 0) return;
  termios raw = before;
  cfmakeraw(&raw);
  if (isatty(STDOUT_FILENO) == 0) raw.c_oflag = before.c_oflag;
  if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0) saved_ = before;
}

void RawMode::Leave() {
  if (saved_ && !InBackground()) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
  saved_.reset();
}

}  // namespace ptyd::cli
