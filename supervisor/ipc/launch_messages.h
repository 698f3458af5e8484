#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <variant>

// What the daemon and ptyd-launch say to each other.
//
// 1. The daemon queues a LaunchOrder, with the descriptors of LaunchFd, on the socket that becomes
//    the launcher's standard input. The launch needs nothing more from the daemon, so it goes ahead
//    if the daemon dies.
// 2. The launcher answers on another socket, kReportFd. systemd keeps a copy of the first, so the
//    daemon would never see that one close.
// 3. Just before the exec, the launcher reports kExecuting. The exec closes the socket, which tells
//    the daemon that it worked.
//
// If any step fails, the exec included, the launcher reports the failure, prints it on the terminal
// in case the daemon is gone, and exits as a shell would: 127, 126, or else 125.
namespace ptyd {

// The rest of what it has to say is in its descriptors.
struct LaunchOrder {
  // It is chosen after the launch record has been sealed.
  std::string_view session_id;
  // There is no terminal. The pipes for standard output and standard error come before the
  // descriptors of LaunchFd, whose kTerminalFd is the pipe for standard input.
  bool pipes = false;

  static auto Fields(auto& m) { return std::tie(m.session_id, m.pipes); }
};
inline constexpr size_t kOutputPipeCount = 2;

enum LaunchFd : uint8_t {
  // A sealed memfd that holds the record of launch_record.h.
  kRecordFd,
  // The PTY's slave, blocking, with its owner, size and modes set.
  kTerminalFd,
  // The launcher's end of the channel for reports.
  kReportFd,
  // Only with a shared sandbox: the way to its keeper, as keeper_messages.h describes.
  kSandboxFd,
  kLaunchFdCount,
};

inline constexpr char kLauncherProgram[] = "ptyd-launch";
inline constexpr char kKeeperProgram[] = "ptyd-keeper";

// What a launcher that has joined a sandbox tells the service manager, as sd_notify(3) would: the
// command's pid, and the pid of the sandbox's init if other sessions share that.
inline constexpr char kHandOverFormat[] = "MAINPID=%d\nX_SHARED_INIT=%d\nSTATUS=In a sandbox";
inline constexpr size_t kMaxHandOverBytes = 128;

inline constexpr size_t kMaxLaunchFailureBytes = 1015;

// The launcher runs as the user, so none of this is trusted.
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

  Kind kind = kFailed;
  // An errno, or 0.
  int error = 0;
  // What failed, without the errno's text: "cannot run frobnicate". Up to kMaxLaunchFailureBytes.
  std::string_view what;

  static auto Fields(auto& m) { return std::tie(m.kind, m.error, m.what); }
};

using ToLauncher = std::variant<LaunchOrder>;
using FromLauncher = std::variant<LaunchReport>;

}  // namespace ptyd
