#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

// The one way in which ptyd starts another program.
//
// A child inherits much from its parent by accident: blocked and ignored signals, descriptors, the
// environment. Here the caller names the three standard streams, and chooses between a child that
// gets nothing else and one that belongs to the caller's surroundings:
//
//   const Subprocess child = StartSubprocess({.argv = {path}, .input = socket.get()});
//   if (child.error != 0) return ErrnoError(child.error, path);
//
// The caller waits for the child. This needs only the standard library, so the helpers use it too.
namespace ptyd {

struct SubprocessOptions {
  // In place of a descriptor: /dev/null, or whatever the parent has as that stream.
  static constexpr int kDevNull = -1;
  static constexpr int kSameAsParent = -2;

  // A first word without a slash is looked up in PATH.
  std::vector<std::string> argv;
  int input = kDevNull;
  int output = kDevNull;
  int errors = kDevNull;
  // An isolated child starts in "/" and in a session of its own, with default signal actions, no
  // environment and no other descriptor. Otherwise it has the parent's, and can use the parent's
  // terminal. Either way, no signal is blocked.
  bool isolated = true;
};

struct Subprocess {
  pid_t pid = 0;
  // An errno if the program could not be started.
  int error = 0;
};

Subprocess StartSubprocess(SubprocessOptions options);

}  // namespace ptyd
