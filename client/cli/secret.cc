#include "client/cli/secret.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/io.h"
#include "client/cli/signals.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

// A signal interrupts only a read that has begun, so `signal_fd` tells of one that came before.
ssize_t ReadByte(char& byte, int signal_fd) {
  std::array<pollfd, 2> fds = {{{STDIN_FILENO, POLLIN, 0}, {signal_fd, POLLIN, 0}}};
  if (poll(fds.data(), fds.size(), -1) < 0) return -1;
  if (fds[1].revents == 0) return read(STDIN_FILENO, &byte, 1);
  errno = EINTR;
  return -1;
}

// A byte at a time, so that what follows the line is left for others.
absl::StatusOr<std::string> ReadOneLine(int signal_fd = -1) {
  std::string line;
  char byte = 0;
  ssize_t count = 0;
  while ((count = ReadByte(byte, signal_fd)) == 1 && byte != '\n') {
    if (line.size() == kMaxCanonicalLineBytes) {
      return absl::InvalidArgumentError("the secret is over a terminal's limit of 4095 bytes");
    }
    line += byte;
  }
  if (count < 0) return ErrnoError(errno, "standard input");
  if (count == 0 && line.empty()) return absl::InvalidArgumentError("no secret was given");
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace

absl::StatusOr<std::string> ReadSecret(std::string_view prompt) {
  termios before = {};
  if (tcgetattr(STDIN_FILENO, &before) != 0) return ReadOneLine();
  // A signal interrupts the read, and ends us only once the echo is back.
  PTYD_ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
  const SignalQueue signals(std::move(pipe), {SIGHUP, SIGINT, SIGQUIT, SIGTERM});
  termios quiet = before;
  quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL | ICANON;
  if (tcsetattr(STDIN_FILENO, TCSANOW, &quiet) != 0) return ErrnoError(errno, "turning echo off");
  WriteAll(STDERR_FILENO, prompt).IgnoreError();
  absl::StatusOr<std::string> secret = ReadOneLine(signals.fd());
  tcsetattr(STDIN_FILENO, TCSANOW, &before);
  if (const std::optional<int> signal = signals.Take()) DieBy(*signal);
  return secret;
}

}  // namespace ptyd::cli
