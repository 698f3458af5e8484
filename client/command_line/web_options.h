#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "client/command_line/options.h"

namespace ptyd::cli {

// The options of `ptyctl web`. ptyctl checks them and prints their help, and then runs ptyd-web
// with the same command line.
struct WebOptions {
  uint16_t port = 7683;
  std::vector<std::string> origins;
  uint64_t max_busy_shells = 8;
  std::chrono::milliseconds shell_idle_timeout = std::chrono::minutes(30);
};

void DeclareWebOptions(Options& options, WebOptions& web);

}  // namespace ptyd::cli
