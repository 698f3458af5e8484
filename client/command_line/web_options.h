#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "client/command_line/options.h"

namespace ptyd::cli {

// `ptyctl web` checks and describes these. Then ptyd-web, which takes the same command line, uses
// them: so ptyctl carries no web server.
struct WebOptions {
  uint16_t port = 7683;
  std::vector<std::string> origins;
  uint64_t max_busy_shells = 8;
  std::chrono::milliseconds shell_idle_timeout = std::chrono::minutes(30);
};

void DeclareWebOptions(Options& options, WebOptions& web);

}  // namespace ptyd::cli
