#pragma once

#include <string>
#include <vector>

#include "ptyd/client.h"

namespace ptyd::tools {

// The whole environment of an agent's command: a fixed one, so that the host's secrets stay out and
// no pager waits for a key, and on top of it those of the host's variables that `pass_env` names.
// Over ssh, the remote login stands for the host.
std::vector<std::string> AgentEnvironment(const Client& client,
                                          const std::vector<std::string>& pass_env);

}  // namespace ptyd::tools
