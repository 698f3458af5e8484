#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "client/command_line/command.h"
#include "ptyd/client.h"

// For the commands that take several IDs.
namespace ptyd::cli {

// Fails if one of several could mean more than one session, before anything is done to any.
absl::Status CheckNoneIsAmbiguous(Client& client, const std::vector<std::string>& sessions);

// Prints why `session`, one of `count`, could not be dealt with. Gives the exit status for that.
int WarnOfFailure(const absl::Status& failure, const std::string& session, size_t count,
                  Client& client, const Globals& globals);

// `wait ID...`. It exits as the first of `sessions` that failed or, with `any`, as the first that
// ends, whose id it prints.
absl::StatusOr<int> AwaitEnds(Client& client, const std::vector<std::string>& sessions, bool any,
                              Deadline deadline, const Globals& globals);

}  // namespace ptyd::cli
