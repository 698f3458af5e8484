#include "supervisor/helpers/keeper/sandbox_log.h"

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

constexpr size_t kMaxUnwrittenBytes = 1 * kMiB;
constexpr size_t kRecordsPerPeriod = 20;
constexpr std::chrono::minutes kRecordPeriod{1};
constexpr char kSandboxMessageId[] = "5d0c6f2b9a7e4c1d8b3f7a64e19c0b52";
constexpr sockaddr_un kJournalAddress{AF_UNIX, "/run/systemd/journal/socket"};

}  // namespace

SandboxLog::SandboxLog(helper::EventLoop& loop, std::string sandbox)
    : sandbox_(std::move(sandbox)),
      room_watch_(loop.Watch(STDOUT_FILENO, 0, [this](uint32_t) { Flush(); })),
      journal_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  SetNonBlocking(STDOUT_FILENO).IgnoreError();
}

void SandboxLog::Write(std::string_view line) {
  if (unwritten_.size() + line.size() >= kMaxUnwrittenBytes) {
    ++lost_lines_;
    return;
  }
  if (const uint64_t lost = std::exchange(lost_lines_, 0); lost > 0) {
    absl::StrAppend(&unwritten_, lost, " lines were lost while the daemon was away\n");
  }
  unwritten_.append(line).push_back('\n');
  Flush();
}

void SandboxLog::Flush() {
  const ssize_t written = write(STDOUT_FILENO, unwritten_.data(), unwritten_.size());
  if (written > 0) unwritten_.erase(0, static_cast<size_t>(written));
  if (written < 0 && errno != EAGAIN) unwritten_.clear();
  room_watch_->SetEvents(unwritten_.empty() ? 0U : uint32_t{EPOLLOUT});
}

// sd_journal_send would wait for a journald that is stopped. The escaping leaves no newline, so
// each field is one line of journald's native protocol.
void SandboxLog::Journal(std::string_view event, std::string_view message) {
  Budget& budget = budgets_[std::string(event)];
  if (MonotonicNow() - budget.since >= kRecordPeriod) budget = {MonotonicNow(), 0, budget.left_out};
  const std::string name = EscapeUnreadable(sandbox_);
  const std::string record = absl::StrCat(
      "MESSAGE=Sandbox ", name, ": ", EscapeUnreadable(message),
      budget.left_out > 0 ? absl::StrCat(" (", budget.left_out, " such records were left out)")
                          : "",
      "\nMESSAGE_ID=", kSandboxMessageId, "\nPRIORITY=", LOG_WARNING,
      "\nSYSLOG_IDENTIFIER=ptyd-keeper\nPTYD_SANDBOX=", name, "\nPTYD_EVENT=", ToAbsl(event), "\n");
  const bool sent =
      ++budget.used <= kRecordsPerPeriod &&
      sendto(journal_.get(), record.data(), record.size(), 0,
             reinterpret_cast<const sockaddr*>(&kJournalAddress), sizeof(kJournalAddress)) > 0;
  budget.left_out = sent ? 0 : budget.left_out + 1;
}

}  // namespace ptyd
