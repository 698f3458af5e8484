#include "supervisor/daemon/session/terminal/hangup.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kHangupPatience{1};
// No event tells of a change of the foreground group or of a signal's disposition.
constexpr std::chrono::milliseconds kHangupCheckInterval{20};

bool IgnoresTerm(pid_t pid) {
  constexpr std::string_view kField = "\nSigIgn:";
  const absl::StatusOr<std::string> status = ReadFile(absl::StrCat("/proc/", pid, "/status"), kMiB);
  const size_t at = status.ok() ? status->find(kField) : std::string::npos;
  if (at == std::string::npos) return false;
  const uint64_t ignored = std::strtoull(status->c_str() + at + kField.size(), nullptr, 16);
  return (ignored >> (SIGTERM - 1) & 1) != 0;
}

}  // namespace

Hangup::Hangup(Loop& loop, int master, pid_t main_pid, std::function<void()> send)
    : loop_(loop),
      master_(master),
      main_pid_(main_pid),
      send_(std::move(send)),
      patience_ends_(loop.Now() + kHangupPatience) {
  Check();
}

void Hangup::Check() {
  const bool out_of_patience = loop_.Now() >= patience_ends_;
  if ((out_of_patience || tcgetpgrp(master_) == main_pid_) && IgnoresTerm(main_pid_)) {
    send_();
  } else if (!out_of_patience) {
    timer_ = loop_.After(kHangupCheckInterval, [this] { Check(); });
  }
}

}  // namespace ptyd
