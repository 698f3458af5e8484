#pragma once

#include "client/web/request_context.h"

// The page, and the routes that it uses. They cover all of the user's sessions. router.cc has the
// paths.
namespace ptyd::web {

absl::Status GetPageHtml(RequestContext& context, Client& client);
absl::Status GetPageScript(RequestContext& context, Client& client);
absl::Status GetPageStyle(RequestContext& context, Client& client);

absl::Status ListSessions(RequestContext& context, Client& client);
absl::Status OpenShell(RequestContext& context, Client& client);
absl::Status StopSession(RequestContext& context, Client& client);
absl::Status RemoveSession(RequestContext& context, Client& client);
absl::Status SearchSession(RequestContext& context, Client& client);
absl::Status IssueSessionTicket(RequestContext& context, Client& client);
absl::Status ConnectToSession(RequestContext& context, Client& client);
absl::Status AnswerHostRequest(RequestContext& context, Client& client);
absl::Status StreamSessionEvents(RequestContext& context, Client& client);

}  // namespace ptyd::web
