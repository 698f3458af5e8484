#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/pool/client_pool.h"
#include "client/web/browser/workspace.h"
#include "client/web/documents.h"
#include "client/web/http/access.h"
#include "client/web/http/http.h"
#include "client/web/http/url.h"
#include "client/web/resize_bursts.h"

namespace ptyd::web {

// The JSON documents that a change to the session list gives.
using EventTranslator = std::function<std::vector<std::string>(const Event& event)>;
// The document, if any, that is due about something that has no stream to follow.
using EventPoll = std::function<std::optional<std::string>()>;

// All that the gateway's threads share.
struct Gateway {
  const Access access;
  ClientPool clients;
  Workspace workspace;
  Tickets tickets;
  ResizeBursts resizes;
};

// What a route is given: one request, and the ways to answer it. A route either calls one of the
// Answer methods, or returns an error, which the router turns into the answer.
struct RequestContext {
  Gateway& gateway;
  Exchange& exchange;
  Url url;
  Dialect dialect = Dialect::kPty;
  // The session in the path, if the route has one.
  std::string id;
  // Sent with the answer, also if that is an error.
  Headers response_headers;

  // Empty if it is missing.
  std::string Header(std::string_view name) const;
  std::optional<std::string> Parameter(std::string_view name) const;

  // Refuses a body that is declared as something else.
  absl::StatusOr<std::string_view> JsonBody() const;

  // The session whose id is `id`. The daemon would also accept a name, which a route must not.
  absl::StatusOr<SessionInfo> Session(Client& client) const;

  // A request for a ticket must have a header that no HTML form can send.
  absl::Status CheckTicketHeader() const;
  absl::Status CheckUpgrade() const;

  // Always OK, so that a route can end with it.
  absl::Status Answer(HttpStatus status, std::string_view content_type, std::string body);
  absl::Status AnswerJson(std::string json);
  absl::Status AnswerNothing();

  // Answers with server-sent events, until the peer leaves or the daemon stays away. `poll` is
  // called once a second.
  absl::Status AnswerEvents(Client& client, const WatchListOptions& options,
                            const std::string& heartbeat, const EventTranslator& translate,
                            const EventPoll& poll = nullptr);
};

}  // namespace ptyd::web
