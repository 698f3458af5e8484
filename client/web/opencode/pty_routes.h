#pragma once

#include "client/web/call.h"

// opencode's PTY API, in both its dialects. router.cc has the paths.
namespace ptyd::web {

absl::Status GetShells(Call& call, Client& client);
absl::Status ListPtys(Call& call, Client& client);
absl::Status CreatePty(Call& call, Client& client);
absl::Status GetPty(Call& call, Client& client);
absl::Status UpdatePty(Call& call, Client& client);
absl::Status DeletePty(Call& call, Client& client);
absl::Status IssuePtyTicket(Call& call, Client& client);
absl::Status ConnectToPty(Call& call, Client& client);
absl::Status StreamPtyEvents(Call& call, Client& client);

}  // namespace ptyd::web
