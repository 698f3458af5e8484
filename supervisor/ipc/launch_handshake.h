#pragma once

#include <cstdint>

// How the daemon and ptyd-launch talk.
//
// The launcher's standard input is a SOCK_SEQPACKET socket on which one message already waits: a
// byte, and the descriptors of LaunchFd. So a launch needs nothing more from the daemon, and goes
// ahead if the daemon dies.
//
// On the report socket the launcher sends kExecuting just before the exec, which closes the socket.
// If any step fails, the exec included, it sends a failure, prints the same cause on the terminal
// (the daemon may be gone), and exits as a shell would: 127, 126, or else 125.
namespace ptyd {

enum LaunchFd : uint8_t {
  // A sealed memfd that holds the launch record.
  kRecordFd,
  // The PTY's slave, blocking, with its owner, size and modes set.
  kTerminalFd,
  // SOCK_SEQPACKET.
  kReportFd,
  kLaunchFdCount,
};

// One message on the report socket. The launcher runs as the user, so none of it is trusted.
struct LaunchReport {
  enum Kind : int32_t {
    kExecuting,
    kCommandNotFound,
    kCannotExecute,
    kBadDirectory,
    // The profile does not allow this directory or program.
    kDenied,
    // A protection could not be applied.
    kCannotConfine,
    kFailed,
  };

  int32_t kind = kFailed;
  // An errno, or 0.
  int32_t error = 0;
  // What failed, without the errno's text: "cannot run frobnicate". NUL-padded.
  char what[1016] = {};
};

}  // namespace ptyd
