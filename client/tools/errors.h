#pragma once

#include <string>

#include "base/status.h"

// Errors for a model to read. Each says what to do next.
namespace ptyd::tools {

// `message` holds its own advice.
absl::Status Refusal(const std::string& message);

// `problem` starts with the parameter's name.
absl::Status BadParameter(const std::string& problem);

// The message of any error, with advice that suits its reason.
std::string MessageForModel(const absl::Status& status);

}  // namespace ptyd::tools
