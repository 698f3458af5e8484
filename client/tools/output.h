#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/tools/calls.h"
#include "ptyd/text.h"

// Putting a session's output into a result, as lines or as its screen, in either style.
namespace ptyd::tools {

struct NewOutput {
  SessionInfo session;
  // What came after the cursor `since`.
  Text text;
  uint64_t since = 0;
  // The program that wrote it still runs, so the screen may be its.
  bool may_draw = false;
};

// A compact result leaves out the echo of `typed`.
void AddNewOutput(const ToolCall& call, NewOutput output, std::string_view typed, Json& result);

// What `read` chooses, of the output after `since`.
absl::Status AddSelection(const ToolCall& call, const std::string& id, const ReadParameters& read,
                          uint64_t since, Json& result);

}  // namespace ptyd::tools
