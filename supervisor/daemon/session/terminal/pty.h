#pragma once

#include <sys/types.h>
#include <termios.h>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// Both ends of a pseudo-terminal, non-blocking. The slave is held so that the master does not
// report a hang-up while the command merely has its own copies closed.
class Pty {
 public:
  // With the modes that `spawn` asks for, and owned by `owner`.
  static absl::StatusOr<Pty> Open(const wire::Spawn& spawn, uid_t owner);
  static Pty Recover(UniqueFd master, uid_t owner);

  int master() const { return master_.get(); }
  // -1 if the owner has locked a recovered terminal against us.
  int slave() const { return slave_.get(); }

  // A blocking slave for the command.
  absl::StatusOr<UniqueFd> OpenSlave() const;

  absl::Status Resize(const wire::Size& size) const;
  // Whether a local mode, such as ECHO or ICANON, is on.
  bool HasMode(tcflag_t local_mode) const;

 private:
  Pty(UniqueFd master, UniqueFd slave) : master_(std::move(master)), slave_(std::move(slave)) {}

  absl::Status SetModes(const wire::Spawn& spawn) const;

  UniqueFd master_;
  UniqueFd slave_;
};

}  // namespace ptyd
