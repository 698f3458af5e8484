#pragma once

#include "client/web/request_context.h"

// opencode's PTY API, in both its dialects. router.cc has the paths.
namespace ptyd::web {

absl::Status GetShells(RequestContext& context, Client& client);
absl::Status ListPtys(RequestContext& context, Client& client);
absl::Status CreatePty(RequestContext& context, Client& client);
absl::Status GetPty(RequestContext& context, Client& client);
absl::Status UpdatePty(RequestContext& context, Client& client);
absl::Status DeletePty(RequestContext& context, Client& client);
absl::Status IssuePtyTicket(RequestContext& context, Client& client);
absl::Status ConnectToPty(RequestContext& context, Client& client);
absl::Status StreamPtyEvents(RequestContext& context, Client& client);

}  // namespace ptyd::web
