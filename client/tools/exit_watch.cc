#include "client/tools/exit_watch.h"

#include <poll.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "client/tools/excerpt.h"
#include "client/tools/limits.h"
#include "ptyd/text.h"

namespace ptyd::tools {
namespace {

constexpr int kWatchRetryMs = 1000;
// How far back to look for the last line.
constexpr uint64_t kLastLineWindowBytes = 65'536;

void AddOutput(Client& client, const SessionInfo& session, ExitNotice& notice) {
  const uint64_t since = session.cursor - std::min(session.cursor, kLastLineWindowBytes);
  const absl::StatusOr<Text> text =
      ReadText(client, session.id, {.since = since, .pattern = R"(\S)", .tail = 1});
  // The notice matters more than its last line, which a removal can take away.
  notice.output_lines = text.ok() ? text->total_lines : session.newlines;
  if (text.ok() && !text->lines.empty()) {
    notice.last_line = Clip(text->lines.back().text, kMaxLineChars);
  }
}

}  // namespace

ExitWatch::ExitWatch(const Client& client, std::optional<Lease> lease, Canceller stop,
                     Listener listener)
    : client_(client.With({.canceller = stop})),
      lease_(std::move(lease)),
      stop_(std::move(stop)),
      listener_(std::move(listener)),
      thread_(&ExitWatch::Run, this) {}

ExitWatch::~ExitWatch() {
  stop_.Cancel();
  thread_.join();
}

void ExitWatch::Expect(Client& client, ExitNotice notice) {
  const std::string id = notice.id;
  listener_.on_expected(notice);
  {
    const std::scoped_lock lock(mutex_);
    expected_.emplace(id, std::move(notice));
  }
  Recheck(client, id);
}

void ExitWatch::Settle(Client& client, const SessionInfo& session) {
  if (!session.outcome) return;
  // Held while reading, so that a caller who is about to remove the session waits for that.
  const std::scoped_lock lock(mutex_);
  auto due = expected_.extract(session.id);
  if (due.empty()) return;
  due.mapped().outcome = *session.outcome;
  due.mapped().processes_escaped = session.processes_escaped;
  AddOutput(client, session, due.mapped());
  listener_.on_exit(due.mapped());
}

void ExitWatch::Run() {
  pollfd stopped = {.fd = stop_.fd(), .events = POLLIN, .revents = 0};
  // The tools report a supervisor that is away. This thread only tries again until it is back.
  while (poll(&stopped, 1, 0) <= 0) {
    Follow().IgnoreError();
    poll(&stopped, 1, kWatchRetryMs);
  }
}

absl::Status ExitWatch::Follow() {
  if (lease_) PTYD_RETURN_IF_ERROR(client_.HoldLease(*lease_));
  PTYD_ASSIGN_OR_RETURN(Stream stream, client_.WatchList());
  while (true) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, stream.Next());
    if (event) Handle(*event);
  }
}

void ExitWatch::Handle(const Event& event) {
  if (const auto* changed = std::get_if<event::Changed>(&event)) {
    Settle(client_, changed->session);
  } else if (const auto* removed = std::get_if<event::Removed>(&event)) {
    Lose(removed->id);
    listener_.on_removed(removed->id);
  } else if (std::holds_alternative<event::Synced>(event)) {
    // A new stream says nothing of sessions that went before it began.
    RecheckAll();
  }
}

void ExitWatch::Recheck(Client& client, const std::string& id) {
  const absl::StatusOr<SessionInfo> session = client.Status(id);
  if (session.ok()) {
    Settle(client, *session);
  } else if (GetErrorReason(session.status()) == ErrorReason::kSessionNotFound) {
    Lose(id);
  }
}

void ExitWatch::RecheckAll() {
  std::vector<std::string> ids;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& entry : expected_) ids.push_back(entry.first);
  }
  for (const std::string& id : ids) Recheck(client_, id);
}

// The session went before its end was seen. The default outcome says so.
void ExitWatch::Lose(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (auto due = expected_.extract(id)) listener_.on_exit(due.mapped());
}

}  // namespace ptyd::tools
