#include "client/web/browser/workspace.h"

#include <algorithm>
#include <map>
#include <thread>
#include <variant>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "client/web/failure.h"
#include "client/web/shells.h"

namespace ptyd::web {
namespace {

constexpr char kWorkspaceKey[] = "web.workspace";
constexpr std::chrono::seconds kSweeperRetryPause{5};

bool IsBusy(const SessionInfo& session) { return session.activity && session.activity->busy; }

class IdleShellSweeper {
 public:
  IdleShellSweeper(Client& client, std::chrono::milliseconds timeout)
      : client_(client), timeout_(timeout) {}

  // Returns only if the daemon is out of reach.
  absl::Status Run() {
    PTYD_ASSIGN_OR_RETURN(Stream changes, client_.WatchList({.activity = true}));
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, changes.Next(Sweep()));
      const auto* changed = event ? std::get_if<event::Changed>(&*event) : nullptr;
      if (changed != nullptr && IsWorkspaceShell(changed->session)) NoteUse(changed->session);
    }
  }

 private:
  struct LastUse {
    uint64_t cursor = 0;
    Deadline expiry;
  };

  void NoteUse(const SessionInfo& shell) { shells_[shell.id] = {shell.cursor, After(timeout_)}; }

  // Returns when to sweep again.
  Deadline Sweep() {
    Deadline next = kNoDeadline;
    for (const auto& [id, use] : std::map(shells_)) {
      if (use.expiry <= std::chrono::steady_clock::now()) RemoveUnlessUsed(id, use);
    }
    for (const auto& [id, use] : shells_) next = std::min(next, use.expiry);
    return next;
  }

  // The list stream does not report output, so this asks for the session's cursor.
  void RemoveUnlessUsed(const std::string& id, const LastUse& use) {
    shells_.erase(id);
    const absl::StatusOr<SessionInfo> shell = client_.Status(id);
    if (!shell.ok()) return;
    const bool used = IsBusy(*shell) || shell->viewers > 0 || shell->cursor != use.cursor;
    if (used || !client_.Remove(id, {.background = true}).ok()) NoteUse(*shell);
  }

  Client& client_;
  std::chrono::milliseconds timeout_;
  std::map<std::string, LastUse> shells_;
};

}  // namespace

bool IsWorkspaceShell(const SessionInfo& session) {
  return session.annotations.contains(kWorkspaceKey);
}

absl::StatusOr<SessionInfo> Workspace::Open(Client& client, const std::string& name) {
  const std::lock_guard lock(mutex_);
  absl::StatusOr<SessionInfo> shell = FindOrStart(client, name);
  // Another process was quicker, and has taken the name.
  if (GetErrorReason(shell.status()) == ErrorReason::kNameTaken) return FindOrStart(client, name);
  return shell;
}

absl::StatusOr<SessionInfo> Workspace::FindOrStart(Client& client, const std::string& name) const {
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, client.List());
  uint64_t busy = 0;
  for (const SessionInfo& session : sessions) {
    if (session.state == SessionState::kExited || session.owner != client.owner()) continue;
    if (!name.empty() && session.name == name) return session;
    if (IsWorkspaceShell(session) && IsBusy(session)) ++busy;
  }
  if (busy >= max_busy_shells_) {
    return Refusal(kTooManyRequests,
                   absl::StrCat("The limit of ", max_busy_shells_,
                                " busy shells is reached: let a job end, or stop one"));
  }
  SpawnOptions spawn = TerminalSpawn(client.surroundings());
  spawn.name = name;
  if (name.empty()) spawn.title = "Shell";
  spawn.annotations[kWorkspaceKey] = "1";
  return client.Spawn(spawn);
}

void RemoveIdleShellsForever(Client client, std::chrono::milliseconds idle_timeout) {
  while (true) {
    const absl::Status failure = IdleShellSweeper(client, idle_timeout).Run();
    LogWarning(absl::StrCat("cannot look for idle shells: ", failure.message()));
    std::this_thread::sleep_for(kSweeperRetryPause);
  }
}

}  // namespace ptyd::web
