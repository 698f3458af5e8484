#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/pool/client_pool.h"
#include "client/web/browser/workspace.h"
#include "client/web/documents.h"
#include "client/web/http/access.h"
#include "client/web/http/http.h"
#include "client/web/http/url.h"
#include "client/web/resize_bursts.h"

namespace ptyd::web {

// All that the gateway's threads share.
struct Gateway {
  const Access access;
  ClientPool clients;
  Workspace workspace;
  Tickets tickets;
  ResizeBursts resizes;
};

// One request on its way through a route, which either answers it or returns an error.
struct Call {
  Gateway& gateway;
  Exchange& exchange;
  Url url;
  Dialect dialect = Dialect::kPty;
  // The session in the path, if the route has one.
  std::string id;
  // For whatever answer it gets.
  Headers response_headers;

  // Empty if it is missing.
  std::string Header(std::string_view name) const;
  std::optional<std::string> Parameter(std::string_view name) const;

  // Refuses a body that is declared as something else.
  absl::StatusOr<std::string_view> JsonBody() const;

  // The session whose id is `id`. To the daemon, that could also be a name.
  absl::StatusOr<SessionInfo> Session(Client& client) const;

  // A connect-token request needs a header that no form can send.
  absl::Status CheckTicketHeader() const;
  absl::Status CheckUpgrade() const;

  // Always OK, so that a route can end with it.
  absl::Status Answer(HttpStatus status, std::string_view content_type, std::string body);
  absl::Status AnswerJson(std::string json);
  absl::Status AnswerNothing();
};

}  // namespace ptyd::web
