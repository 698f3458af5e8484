#include "client/cli/several.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "client/command_line/suggest.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

bool HasEnded(const SessionInfo& session) { return session.outcome.has_value(); }

std::string NameOrId(const SessionInfo& session) {
  return session.name.empty() ? session.id : session.name;
}

absl::StatusOr<std::vector<SessionInfo>> FindAwaited(Client& client,
                                                     const std::vector<std::string>& sessions,
                                                     const Globals& globals) {
  std::vector<SessionInfo> awaited;
  for (const std::string& session : sessions) {
    PTYD_ASSIGN_OR_RETURN(SessionInfo found, client.Status(session));
    // Root finds it by its id, but the list would never tell of its end.
    if (found.uid != client.server().uid && !globals.connect.all_users)
      return absl::InvalidArgumentError(session + " is another user's; add --all-users");
    if (std::ranges::count(awaited, found.id, &SessionInfo::id) == 0)
      awaited.push_back(std::move(found));
  }
  return awaited;
}

absl::Status NoteEnd(const Event& event, std::vector<SessionInfo>& awaited) {
  const auto* changed = std::get_if<event::Changed>(&event);
  const auto* removed = std::get_if<event::Removed>(&event);
  for (SessionInfo& session : awaited) {
    if (HasEnded(session)) continue;
    if (removed != nullptr && removed->id == session.id)
      return absl::NotFoundError(NameOrId(session) + " is gone, and how it ended is not known");
    if (changed == nullptr || changed->session.id != session.id) continue;
    // An event has only the start of a long command line.
    std::vector<std::string> argv = std::move(session.argv);
    session = changed->session;
    session.argv = std::move(argv);
    session.argv_cut = false;
  }
  return absl::OkStatus();
}

absl::StatusOr<int> ReportFirstEnd(std::vector<SessionInfo> awaited, bool json) {
  std::erase_if(awaited, [](const SessionInfo& session) { return !HasEnded(session); });
  const SessionInfo& first = *std::ranges::min_element(awaited, {}, &SessionInfo::ended_at);
  PTYD_RETURN_IF_ERROR(json ? PrintSessionJson(first) : Print(first.id + "\n"));
  return ReportEnd(first);
}

absl::StatusOr<int> ReportEveryEnd(const std::vector<SessionInfo>& ended, bool json) {
  int exit_status = 0;
  for (const SessionInfo& session : ended) {
    if (json) PTYD_RETURN_IF_ERROR(PrintSessionJson(session));
    const int status = ExitStatus(*session.outcome);
    if (status != 0) Warn(absl::StrCat(NameOrId(session), ": ", FormatOutcome(*session.outcome)));
    WarnOfEscapedProcesses(session);
    if (exit_status == 0) exit_status = status;
  }
  return exit_status;
}

int ReportTimeout(const std::vector<SessionInfo>& awaited) {
  std::string running;
  for (const SessionInfo& session : awaited) {
    if (!HasEnded(session))
      absl::StrAppend(&running, running.empty() ? "" : ", ", NameOrId(session));
  }
  Warn("still running: " + running);
  return kExitTimedOut;
}

}  // namespace

absl::Status CheckNoneIsAmbiguous(Client& client, const std::vector<std::string>& sessions) {
  if (sessions.size() == 1) return absl::OkStatus();
  for (const std::string& session : sessions) {
    if (IsWholeId(session)) continue;
    absl::Status found = client.Status(session).status();
    if (GetErrorReason(found) == ErrorReason::kBadRequest) return found;
  }
  return absl::OkStatus();
}

int WarnOfFailure(const absl::Status& failure, const std::string& session, size_t count,
                  Client& client, const Globals& globals) {
  const absl::Status said =
      ListsWithoutAsking(globals) ? SuggestSession(failure, session, client) : failure;
  Warn(ToStd((count > 1 ? Annotate(said, session) : said).message()));
  return kExitFailure;
}

// One stream of the list tells of all their ends. It is opened first, so that it misses none.
absl::StatusOr<int> AwaitEnds(Client& client, const std::vector<std::string>& sessions, bool any,
                              Deadline deadline, const Globals& globals) {
  PTYD_ASSIGN_OR_RETURN(Stream list, client.WatchList());
  PTYD_ASSIGN_OR_RETURN(std::vector<SessionInfo> awaited, FindAwaited(client, sessions, globals));
  while (!(any ? std::ranges::any_of(awaited, HasEnded) : std::ranges::all_of(awaited, HasEnded))) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, list.Next(deadline));
    if (!event) return ReportTimeout(awaited);
    PTYD_RETURN_IF_ERROR(NoteEnd(*event, awaited));
  }
  return any ? ReportFirstEnd(awaited, globals.json) : ReportEveryEnd(awaited, globals.json);
}

}  // namespace ptyd::cli
