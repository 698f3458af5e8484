#pragma once

#include <algorithm>
#include <string>

#include "base/session_variables.h"
#include "ptyd/client.h"

namespace ptyd::cli {

// Whether a command that `client` starts would inherit an ssh agent.
inline bool HasSshAgent(const Client& client) {
  const std::string prefix = std::string(kSshAgentVariable) + "=";
  return std::ranges::any_of(client.surroundings().env, [&](const std::string& variable) {
    return variable.starts_with(prefix) && variable != prefix;
  });
}

}  // namespace ptyd::cli
