#pragma once

#include <sys/types.h>

#include <string>

#include "base/status.h"
#include "ptyd/client.h"

// polkit asks for a password through an agent. A desktop has one. Elsewhere, as over ssh, this runs
// pkttyagent on our terminal, as systemctl does. A process has at most one.
namespace ptyd::cli {

// Returns once polkit knows of the agent. Without a terminal or without polkit there is none, and
// the daemon's refusal says so.
void StartPasswordAgent();

// The user that --uid names. Asking about another one can take a password, so that starts the
// agent.
absl::StatusOr<uid_t> TakeUidOption(const std::string& user, const ConnectOptions& connect);

// Before anything else reads the terminal, which would otherwise get part of a password.
void StopPasswordAgent();

}  // namespace ptyd::cli
