#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace ptyd::tools {

// Decodes \n \r \t \xNN \uNNNN and \\. Any other backslash stays, so that code and patterns mostly
// pass unchanged. \xNN is one byte. Half of a surrogate pair is an error.
absl::StatusOr<std::string> DecodeEscapes(std::string_view text);

}  // namespace ptyd::tools
