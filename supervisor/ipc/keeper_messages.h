#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "supervisor/ipc/channel.h"

// What a sandbox's keeper says to the daemon and to launchers.
//
// ptyd-keeper is started as a launcher is (launch_messages.h), and reports kExecuting once the
// sandbox is made. Its kSandboxFd is the channel for the orders and reports below. systemd keeps
// the daemon's end across a restart.
//
// Descriptors travel only away from the daemon, because one that a user chose could block root.
namespace ptyd::keeper {

// Comes with a socket, whose other end is a launcher's kSandboxFd. The keeper sends Welcome on it.
struct Join {};

// Answers WantConnection, with a socket that the daemon has bound to this sandbox.
struct Connection {};

// A new daemon has taken over. What the last one had been asked for will not come.
struct Resumed {};

struct Query {
  uint64_t id = 0;
  uid_t asker = 0;
  // A wire::SandboxQuery. An empty one is answered at once if the sandbox still stands.
  std::string_view query;

  static auto Fields(auto& m) { return std::tie(m.id, m.asker, m.query); }
};

using Order = std::variant<Join, Connection, Resumed, Query>;

// A client has connected to the inner socket.
struct WantConnection {};

// In place of a Query's id: the sandbox's status after its last process has ended.
inline constexpr uint64_t kLastStatus = 0;

struct Answer {
  uint64_t id = kLastStatus;
  // A wire::SandboxAnswer.
  std::string_view answer;

  static auto Fields(auto& m) { return std::tie(m.id, m.answer); }
};

using Report = std::variant<WantConnection, Answer>;

inline constexpr size_t kMaxPayloadBytes = size_t{60} << 10;
using MessageBuffer = std::array<char, ipc::kMaxHeadBytes + kMaxPayloadBytes>;

// All that a launcher needs to join the sandbox. It comes with a pidfd of the sandbox's init.
struct Welcome {
  // The CLONE_NEW flags of the sandbox's namespaces.
  int namespaces = 0;
  // As seen from outside.
  pid_t init = 0;
  // "NAME=value" to set in the command's environment, or "NAME" to take out of it.
  std::vector<std::string> variables;
  // Where the command may connect to a socket that it did not make itself.
  std::vector<std::string> socket_paths;
  // The sandbox keeps the rule that it was made with.
  bool landlock = true;

  static auto Fields(auto& m) {
    return std::tie(m.namespaces, m.init, m.variables, m.socket_paths, m.landlock);
  }
};

}  // namespace ptyd::keeper
