#pragma once

#include <string>
#include <vector>

#include "ptyd/client.h"

// What a sandbox did while a command had the screen: nothing can be said then, so `run` and
// `attach` say it when they give the terminal back.
namespace ptyd::cli {

// On standard error: the flagged files of `session`'s sandbox, and the hosts that it was refused or
// waits for. Says nothing if it has no sandbox, or there is nothing to say.
void ReportSandbox(Client& client, const SessionInfo& session);

// The parts of that, as lines.
std::vector<std::string> DescribeFlagged(const SandboxStatus& status);
// Only refusals since `session` began. `lasts`: the sandbox is still there to take an answer.
std::vector<std::string> DescribeUnreached(const Reach& reach, const SessionInfo& session,
                                           bool lasts);

}  // namespace ptyd::cli
