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

Hangup::Hangup(Share& share, int master, pid_t main_pid, std::function<void()> send)
    : share_(share),
      master_(master),
      main_pid_(main_pid),
      send_(std::move(send)),
      patience_ends_(share.Now() + kHangupPatience) {
  Check();
}

void Hangup::Check() {
  const bool last = share_.Now() >= patience_ends_;
  if (!last && tcgetpgrp(master_) != main_pid_) return OnChecked(false, last);
  next_step_ = share_.blocking_work.RunWhileWanted([this, pid = main_pid_, last] {
    return [this, ignores_term = IgnoresTerm(pid), last] { OnChecked(ignores_term, last); };
  });
}

void Hangup::OnChecked(bool ignores_term, bool last) {
  if (ignores_term) send_();
  if (last) return;
  const Duration delay = ignores_term ? patience_ends_ - share_.Now() : kHangupCheckInterval;
  next_step_ = share_.After(delay, [this] { Check(); });
}

}  // namespace ptyd
