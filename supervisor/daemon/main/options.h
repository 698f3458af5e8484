#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

struct DaemonOptions {
  enum class Action : uint8_t { kServe, kCheckPolicy, kPrintHelp, kPrintVersion };

  Action action = Action::kServe;
  wire::Mode mode = wire::MODE_SYSTEM;
  std::string socket_path;
  // Empty: the mode's own.
  std::string policy_path;
};

absl::StatusOr<DaemonOptions> ParseDaemonOptions(int argc, char** argv);

const char* DaemonHelp();

}  // namespace ptyd
