#include "client/web/opencode/pty_routes.h"

#include <limits>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/web/bodies.h"
#include "client/web/event_feed.h"
#include "client/web/opencode/pty_events.h"
#include "client/web/opencode/pty_relay.h"
#include "client/web/opencode/scope.h"

namespace ptyd::web {
namespace {

Scope ScopeOf(const Call& call, const Client& client) {
  const char* parameter = call.dialect == Dialect::kApi ? "location[directory]" : "directory";
  std::string named = call.Parameter(parameter).value_or("");
  if (named.empty()) named = PercentDecode(call.Header("x-opencode-directory"));
  return {named, client.surroundings().cwd};
}

// /pty forgets a session when it exits, and /api/pty when it is removed.
bool Shows(const Call& call, const Scope& scope, const SessionInfo& session) {
  if (session.state == SessionState::kStarting || !scope.Holds(session)) return false;
  return call.dialect == Dialect::kApi || session.state != SessionState::kExited;
}

absl::StatusOr<SessionInfo> FindPty(const Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, call.Session(client));
  if (!Shows(call, ScopeOf(call, client), session)) return NoSuchSession();
  return session;
}

absl::Status AnswerData(Call& call, const Client& client, std::string json) {
  if (call.dialect == Dialect::kApi) json = LocatedJson(ScopeOf(call, client).directory(), json);
  return call.AnswerJson(std::move(json));
}

// The answer waits for the burst to end, so whoever has it can count on the size.
absl::Status ResizePty(const Call& call, Client& client, TerminalSize size) {
  const uint64_t resize = call.gateway.resizes.Add(call.id);
  std::this_thread::sleep_for(kResizeDelay);
  if (!call.gateway.resizes.EndsWith(call.id, resize)) return absl::OkStatus();
  const absl::Status resized = client.Resize(call.id, size);
  return GetErrorReason(resized) == ErrorReason::kSessionEnded ? absl::OkStatus() : resized;
}

// As in opencode, -1 is the present end and whatever is not a count is the start.
uint64_t WantedCursor(const Call& call) {
  int64_t cursor = 0;
  if (!absl::SimpleAtoi(call.Parameter("cursor").value_or(""), &cursor) || cursor < -1) return 0;
  return cursor == -1 ? std::numeric_limits<uint64_t>::max() : static_cast<uint64_t>(cursor);
}

}  // namespace

absl::Status GetShells(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<Shell> shells, InstalledShells());
  return AnswerData(call, client, ShellListJson(shells));
}

absl::Status ListPtys(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(std::vector<SessionInfo> sessions, client.List());
  const Scope scope = ScopeOf(call, client);
  std::erase_if(sessions, [&](const SessionInfo& session) { return !Shows(call, scope, session); });
  return AnswerData(call, client, InfoListJson(sessions));
}

absl::Status CreatePty(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, call.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const CreateBody body, ParseCreateBody(json));
  const Scope scope = ScopeOf(call, client);
  SpawnOptions spawn = TerminalSpawn(client.surroundings(), body.command, body.args, body.env);
  spawn.env.emplace_back("OPENCODE_TERMINAL=1");
  spawn.cwd = scope.Resolve(body.cwd);
  spawn.title = body.title;
  spawn.annotations = scope.Mark();
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Spawn(spawn));
  return AnswerData(call, client, InfoJson(session));
}

absl::Status GetPty(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, FindPty(call, client));
  return AnswerData(call, client, InfoJson(session));
}

absl::Status UpdatePty(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, call.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const UpdateBody body, ParseUpdateBody(json));
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, FindPty(call, client));
  if (!body.title.empty()) {
    PTYD_ASSIGN_OR_RETURN(session, client.Update(call.id, {.title = body.title}));
  }
  if (body.size) PTYD_RETURN_IF_ERROR(ResizePty(call, client, *body.size));
  return AnswerData(call, client, InfoJson(session));
}

absl::Status DeletePty(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(FindPty(call, client).status());
  PTYD_RETURN_IF_ERROR(client.Remove(call.id, {.background = true}));
  return call.dialect == Dialect::kApi ? call.AnswerNothing() : call.AnswerJson("true");
}

absl::Status IssuePtyTicket(Call& call, Client& client) {
  PTYD_RETURN_IF_ERROR(call.CheckTicketHeader());
  PTYD_RETURN_IF_ERROR(FindPty(call, client).status());
  return AnswerData(call, client, TicketJson(call.gateway.tickets.Issue(call.id, MonotonicNow())));
}

absl::Status ConnectToPty(Call& call, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, FindPty(call, client));
  PTYD_ASSIGN_OR_RETURN(Framing framing, Framing::For(call.Parameter("connection")));
  PTYD_RETURN_IF_ERROR(call.CheckUpgrade());
  const std::unique_ptr<WebSocket> socket = call.exchange.Upgrade();
  if (session.state == SessionState::kExited) {
    socket->Close(CloseCode::kSessionGone, "session exited");
  } else {
    RelayPty(*socket, client, session, std::move(framing), WantedCursor(call));
  }
  return absl::OkStatus();
}

absl::Status StreamPtyEvents(Call& call, Client& client) {
  PtyEvents events(call.dialect, ScopeOf(call, client));
  return FeedEvents(call, client, {}, PtyEventJson(call.dialect, PtyEvent::kHeartbeat),
                    [&](const Event& event) { return events.Translate(event); });
}

}  // namespace ptyd::web
