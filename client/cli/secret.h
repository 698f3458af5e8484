#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace ptyd::cli {

// One line of standard input, without its end. On a terminal it shows `prompt`, and no echo.
absl::StatusOr<std::string> ReadSecret(std::string_view prompt);

}  // namespace ptyd::cli
