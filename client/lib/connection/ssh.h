#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "ptyd/client.h"

// Reaching another host: ssh runs `ptyctl bridge` there, which joins its standard input and output
// to the supervisor's socket.
namespace ptyd::client {

// What a bridge prints first. It skips whatever the remote shell's start-up files printed. One
// frame follows, a wire::Spawn with the login's cwd, env and umask; the rest is the daemon's.
inline constexpr std::string_view kBridgeMarker = "\x01ptyd-bridge-1\n";

// A running ssh, which ends with this object.
class SshProcess {
 public:
  // `channel` becomes its standard input and output. Only with `may_prompt` can it ask the person
  // at the terminal for a password or about a host key.
  static absl::StatusOr<std::unique_ptr<SshProcess>> Start(const Endpoint& endpoint, int channel,
                                                           bool may_prompt);

  SshProcess(pid_t pid, UniqueFd errors);
  SshProcess(const SshProcess&) = delete;
  SshProcess& operator=(const SshProcess&) = delete;
  ~SshProcess();

  // Ends it, and returns what it or the remote side had to say, with the likely fix.
  std::string Finish();

 private:
  // Its exit code, if it ends by itself within `patience_ms`.
  int Reap(int patience_ms);

  pid_t pid_;
  UniqueFd errors_;
};

}  // namespace ptyd::client
