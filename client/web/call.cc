#include "client/web/call.h"

#include <utility>

#include "absl/strings/match.h"

namespace ptyd::web {

std::string Call::Header(std::string_view name) const {
  const Headers& headers = exchange.request().headers;
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<std::string> Call::Parameter(std::string_view name) const {
  const auto found = url.query.find(name);
  if (found == url.query.end()) return std::nullopt;
  return found->second;
}

absl::StatusOr<std::string_view> Call::JsonBody() const {
  const std::string_view body = exchange.request().body;
  const std::string type = Header("content-type");
  if (body.empty() || type.empty() || absl::StartsWithIgnoreCase(type, "application/json")) {
    return body;
  }
  return Refusal(kUnsupportedMediaType, "Unsupported content-type: " + type);
}

absl::StatusOr<SessionInfo> Call::Session(Client& client) const {
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, client.Status(id));
  if (session.id != id) return NoSuchSession();
  return session;
}

absl::Status Call::CheckTicketHeader() const {
  if (Header("x-opencode-ticket") == "1") return absl::OkStatus();
  return Refusal(kForbidden, "Invalid PTY connect token request");
}

absl::Status Call::CheckUpgrade() const {
  if (exchange.request().wants_websocket) return absl::OkStatus();
  return BadRequest("Headers", "Expected a WebSocket upgrade");
}

absl::Status Call::Answer(HttpStatus status, std::string_view content_type, std::string body) {
  if (!content_type.empty()) response_headers["content-type"] = content_type;
  exchange.Respond({status, response_headers, std::move(body)});
  return absl::OkStatus();
}

absl::Status Call::AnswerJson(std::string json) {
  return Answer(kOk, "application/json", std::move(json));
}

absl::Status Call::AnswerNothing() { return Answer(kNoContent, "", ""); }

}  // namespace ptyd::web
