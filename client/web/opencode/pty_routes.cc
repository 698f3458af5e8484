#include "client/web/opencode/pty_routes.h"

#include <limits>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/web/bodies.h"
#include "client/web/opencode/project_scope.h"
#include "client/web/opencode/pty_events.h"
#include "client/web/opencode/pty_relay.h"

namespace ptyd::web {
namespace {

ProjectScope ScopeOf(const RequestContext& context, const Client& client) {
  const char* parameter = context.dialect == Dialect::kApi ? "location[directory]" : "directory";
  std::string named = context.Parameter(parameter).value_or("");
  if (named.empty()) named = PercentDecode(context.Header("x-opencode-directory"));
  return {named, client.surroundings().cwd};
}

// /pty forgets a session when it exits, and /api/pty when it is removed.
bool Shows(const RequestContext& context, const ProjectScope& scope, const SessionInfo& session) {
  if (session.state == SessionState::kStarting || !scope.Holds(session)) return false;
  return context.dialect == Dialect::kApi || session.state != SessionState::kExited;
}

absl::StatusOr<SessionInfo> FindPty(const RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, context.Session(client));
  if (!Shows(context, ScopeOf(context, client), session)) return NoSuchSession();
  return session;
}

absl::Status AnswerData(RequestContext& context, const Client& client, std::string json) {
  if (context.dialect == Dialect::kApi)
    json = LocatedJson(ScopeOf(context, client).directory(), json);
  return context.AnswerJson(std::move(json));
}

// The answer waits for the burst to end, so whoever has it can count on the size.
absl::Status ResizePty(const RequestContext& context, Client& client, TerminalSize size) {
  const uint64_t resize = context.gateway.resizes.Add(context.id);
  std::this_thread::sleep_for(kResizeDelay);
  if (!context.gateway.resizes.EndsWith(context.id, resize)) return absl::OkStatus();
  const absl::Status resized = client.Resize(context.id, size);
  return GetErrorReason(resized) == ErrorReason::kSessionEnded ? absl::OkStatus() : resized;
}

// As in opencode, -1 is the present end and whatever is not a count is the start.
uint64_t WantedCursor(const RequestContext& context) {
  int64_t cursor = 0;
  if (!absl::SimpleAtoi(context.Parameter("cursor").value_or(""), &cursor) || cursor < -1) return 0;
  return cursor == -1 ? std::numeric_limits<uint64_t>::max() : static_cast<uint64_t>(cursor);
}

}  // namespace

absl::Status GetShells(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<Shell> shells, InstalledShells());
  return AnswerData(context, client, ShellListJson(shells));
}

absl::Status ListPtys(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(std::vector<SessionInfo> sessions, client.List());
  const ProjectScope scope = ScopeOf(context, client);
  std::erase_if(sessions,
                [&](const SessionInfo& session) { return !Shows(context, scope, session); });
  return AnswerData(context, client, InfoListJson(sessions));
}

absl::Status CreatePty(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, context.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const CreateBody body, ParseCreateBody(json));
  const ProjectScope scope = ScopeOf(context, client);
  SpawnOptions spawn = TerminalSpawn(client.surroundings(), body.command, body.args, body.env);
  spawn.env.emplace_back("OPENCODE_TERMINAL=1");
  spawn.cwd = scope.Resolve(body.cwd);
  spawn.title = body.title;
  spawn.annotations = scope.Mark();
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Spawn(spawn));
  return AnswerData(context, client, InfoJson(session));
}

absl::Status GetPty(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, FindPty(context, client));
  return AnswerData(context, client, InfoJson(session));
}

absl::Status UpdatePty(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const std::string_view json, context.JsonBody());
  PTYD_ASSIGN_OR_RETURN(const UpdateBody body, ParseUpdateBody(json));
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, FindPty(context, client));
  if (!body.title.empty()) {
    PTYD_ASSIGN_OR_RETURN(session, client.Update(context.id, {.title = body.title}));
  }
  if (body.size) PTYD_RETURN_IF_ERROR(ResizePty(context, client, *body.size));
  return AnswerData(context, client, InfoJson(session));
}

absl::Status DeletePty(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(FindPty(context, client).status());
  PTYD_RETURN_IF_ERROR(client.Remove(context.id, {.background = true}));
  return context.dialect == Dialect::kApi ? context.AnswerNothing() : context.AnswerJson("true");
}

absl::Status IssuePtyTicket(RequestContext& context, Client& client) {
  PTYD_RETURN_IF_ERROR(context.CheckTicketHeader());
  PTYD_RETURN_IF_ERROR(FindPty(context, client).status());
  return AnswerData(context, client,
                    TicketJson(context.gateway.tickets.Issue(context.id, MonotonicNow())));
}

absl::Status ConnectToPty(RequestContext& context, Client& client) {
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, FindPty(context, client));
  PTYD_ASSIGN_OR_RETURN(Framing framing, Framing::For(context.Parameter("connection")));
  PTYD_RETURN_IF_ERROR(context.CheckUpgrade());
  const std::unique_ptr<WebSocket> socket = context.exchange.Upgrade();
  if (session.state == SessionState::kExited) {
    socket->Close(CloseCode::kSessionGone, "session exited");
  } else {
    RelayPty(*socket, client, session, std::move(framing), WantedCursor(context));
  }
  return absl::OkStatus();
}

absl::Status StreamPtyEvents(RequestContext& context, Client& client) {
  PtyEvents events(context.dialect, ScopeOf(context, client));
  return context.AnswerEvents(client, {}, PtyEventJson(context.dialect, PtyEvent::kHeartbeat),
                              [&](const Event& event) { return events.Translate(event); });
}

}  // namespace ptyd::web
