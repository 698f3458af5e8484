#include "supervisor/daemon/session/terminal/pty.h"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {
namespace {

constexpr int kTerminalFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;

UniqueFd OpenPeer(int master, int flags) {
  return UniqueFd(ioctl(master, TIOCGPTPEER, kTerminalFlags | flags));
}

UniqueFd OpenPeerByName(int master, uid_t owner) {
  unsigned number = 0;
  if (ioctl(master, TIOCGPTN, &number) < 0) return {};
  const auto previous = static_cast<uid_t>(setfsuid(owner));
  UniqueFd slave(open(absl::StrCat("/dev/pts/", number).c_str(), kTerminalFlags | O_NONBLOCK));
  setfsuid(previous);
  return slave;
}

}  // namespace

absl::StatusOr<Pty> Pty::Open(const wire::Spawn& spawn, uid_t owner) {
  UniqueFd master(posix_openpt(kTerminalFlags | O_NONBLOCK));
  if (!master && errno == ENOSPC) {
    return WithReason(wire::Error::LIMIT_REACHED,
                      ErrnoError(ENOSPC, "the host is at its limit of PTYs (kernel.pty.max)"));
  }
  if (!master || unlockpt(master.get()) < 0) return ErrnoError(errno, "cannot open a PTY");
  UniqueFd slave = OpenPeer(master.get(), O_NONBLOCK);
  if (!slave || fchmod(slave.get(), 0600) < 0 ||
      fchown(slave.get(), owner, static_cast<gid_t>(-1)) < 0) {
    return ErrnoError(errno, "cannot prepare the PTY");
  }
  Pty pty(std::move(master), std::move(slave));
  PTYD_RETURN_IF_ERROR(pty.SetModes(spawn));
  return pty;
}

Pty Pty::Recover(UniqueFd master, uid_t owner) {
  UniqueFd slave = OpenPeer(master.get(), O_NONBLOCK);
  // TIOCGPTPEER looks for "pts" beside the /dev/ptmx that was opened. If that was a device node, it
  // was in the last daemon's mount namespace, which is gone.
  if (!slave) slave = OpenPeerByName(master.get(), owner);
  return {std::move(master), std::move(slave)};
}

absl::StatusOr<UniqueFd> Pty::OpenSlave() const {
  UniqueFd slave = OpenPeer(master(), 0);
  if (!slave) return ErrnoError(errno, "cannot open the PTY");
  return slave;
}

absl::Status Pty::Resize(const wire::Size& size) const {
  const winsize window{.ws_row = static_cast<uint16_t>(size.rows()),
                       .ws_col = static_cast<uint16_t>(size.cols()),
                       .ws_xpixel = static_cast<uint16_t>(size.width_pixels()),
                       .ws_ypixel = static_cast<uint16_t>(size.height_pixels())};
  if (ioctl(master(), TIOCSWINSZ, &window) < 0) return ErrnoError(errno, "cannot resize the PTY");
  return absl::OkStatus();
}

bool Pty::HasMode(tcflag_t local_mode) const {
  termios modes{};
  return tcgetattr(master(), &modes) < 0 || (modes.c_lflag & local_mode) != 0;
}

absl::Status Pty::SetModes(const wire::Spawn& spawn) const {
  termios modes{};
  if (tcgetattr(master(), &modes) < 0) return ErrnoError(errno, "tcgetattr");
  modes.c_iflag |= IUTF8;
  if (spawn.piped_output()) modes.c_oflag &= ~tcflag_t{OPOST};
  if (spawn.piped_input()) {
    modes.c_lflag &= ~tcflag_t{ECHO | ISIG};
    modes.c_iflag &= ~tcflag_t{IXON | ICRNL};
    for (const int editing : {VERASE, VWERASE, VKILL, VREPRINT, VDISCARD}) {
      modes.c_cc[editing] = _POSIX_VDISABLE;
    }
  }
  if (tcsetattr(master(), TCSANOW, &modes) < 0) return ErrnoError(errno, "tcsetattr");
  return absl::OkStatus();
}

}  // namespace ptyd
