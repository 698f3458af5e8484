#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/tools/calls.h"
#include "ptyd/text.h"

// Putting a session's output into a result, as lines or as its screen, in either style.
namespace ptyd::tools {

// `text` is what came after the cursor `since`. A compact result leaves out the echo of `typed`.
void AddNewOutput(const ToolCall& call, const SessionInfo& session, Text text, uint64_t since,
                  std::string_view typed, Json& result);

// What `read` chooses, of the output after `since`.
absl::Status AddSelection(const ToolCall& call, const std::string& id, const ReadParameters& read,
                          uint64_t since, Json& result);

}  // namespace ptyd::tools
