#include "client/web/request_context.h"

#include <algorithm>

#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace ptyd::web {
namespace {

// opencode's clients reconnect after a longer silence.
constexpr std::chrono::seconds kHeartbeatInterval{10};
constexpr std::chrono::seconds kPollInterval{1};

}  // namespace

std::string RequestContext::Header(std::string_view name) const {
  const Headers& headers = exchange.request().headers;
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<std::string> RequestContext::Parameter(std::string_view name) const {
  const auto found = url.query.find(name);
  if (found == url.query.end()) return std::nullopt;
  return found->second;
}

absl::StatusOr<std::string_view> RequestContext::JsonBody() const {
  const std::string_view body = exchange.request().body;
  const std::string type = Header("content-type");
  if (body.empty() || type.empty() || absl::StartsWithIgnoreCase(type, "application/json")) {
    return body;
  }
  return Refusal(kUnsupportedMediaType, "Unsupported content-type: " + type);
}

absl::StatusOr<SessionInfo> RequestContext::Session(Client& client) const {
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, client.Status(id));
  if (session.id != id) return NoSuchSession();
  return session;
}

absl::Status RequestContext::CheckTicketHeader() const {
  if (Header("x-opencode-ticket") == "1") return absl::OkStatus();
  return Refusal(kForbidden, "Invalid PTY connect token request");
}

absl::Status RequestContext::CheckUpgrade() const {
  if (exchange.request().wants_websocket) return absl::OkStatus();
  return BadRequest("Headers", "Expected a WebSocket upgrade");
}

absl::Status RequestContext::Answer(HttpStatus status, std::string_view content_type,
                                    std::string body) {
  if (!content_type.empty()) response_headers["content-type"] = content_type;
  exchange.Respond({status, response_headers, std::move(body)});
  return absl::OkStatus();
}

absl::Status RequestContext::AnswerJson(std::string json) {
  return Answer(kOk, "application/json", std::move(json));
}

absl::Status RequestContext::AnswerNothing() { return Answer(kNoContent, "", ""); }

absl::Status RequestContext::AnswerEvents(Client& client, const WatchListOptions& options,
                                          const std::string& heartbeat,
                                          const EventTranslator& translate, const EventPoll& poll) {
  PTYD_ASSIGN_OR_RETURN(Stream changes, client.WatchList(options));
  response_headers["content-type"] = "text/event-stream";
  const std::unique_ptr<BodyStream> body = exchange.StartBody({kOk, response_headers});
  const auto send = [&](const std::string& json) {
    body->Send(absl::StrCat("data: ", json, "\n\n"));
  };
  Deadline poll_due = poll ? kNoWait : kNoDeadline;
  for (Deadline beat = After(kHeartbeatInterval); body->open();) {
    const absl::StatusOr<std::optional<Event>> event = changes.Next(kNoWait);
    if (!event.ok()) break;
    if (const std::optional<Event>& change = *event) {
      for (const std::string& json : translate(*change)) send(json);
    } else {
      body->Wait(changes.fd(), std::min(beat, poll_due));
      if (poll_due <= std::chrono::steady_clock::now()) {
        if (const std::optional<std::string> json = poll()) send(*json);
        poll_due = After(kPollInterval);
      }
    }
    if (beat <= std::chrono::steady_clock::now()) {
      send(heartbeat);
      beat = After(kHeartbeatInterval);
    }
  }
  return absl::OkStatus();
}

}  // namespace ptyd::web
