#pragma once

#include <string_view>

#include "ptyd/sandbox.h"

namespace ptyd::client {

// proto/sandbox.proto gives the form of a line. What does not have that form becomes `text`.
SandboxLogEntry ParseLogLine(std::string_view line);

}  // namespace ptyd::client
