#pragma once

#include "client/web/call.h"

// The page, and the routes that it uses. They cover all of the user's sessions. router.cc has the
// paths.
namespace ptyd::web {

absl::Status GetPageHtml(Call& call, Client& client);
absl::Status GetPageScript(Call& call, Client& client);
absl::Status GetPageStyle(Call& call, Client& client);

absl::Status ListSessions(Call& call, Client& client);
absl::Status OpenShell(Call& call, Client& client);
absl::Status StopSession(Call& call, Client& client);
absl::Status RemoveSession(Call& call, Client& client);
absl::Status IssueSessionTicket(Call& call, Client& client);
absl::Status ConnectToSession(Call& call, Client& client);
absl::Status StreamSessionEvents(Call& call, Client& client);

}  // namespace ptyd::web
