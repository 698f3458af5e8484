#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/status.h"
#include "client/tools/calls.h"
#include "client/tools/output.h"
#include "ptyd/shell.h"

// A tool's `wait`, and the start of its result.
//
// A command that the shell tool left running is *open* until the agent has been told how it ended.
// Meanwhile a wait on that session is about the command: it ends with it, and gives its status.
namespace ptyd::tools {

struct Waited {
  // All but the output.
  Json result;
  NewOutput output;
};

// Marks the output as read. `type` is the result's.
absl::StatusOr<Waited> Await(const ToolCall& call, const char* type, const std::string& id,
                             const WaitParameters& wait, uint64_t since, bool ignore_case = false);

// The same for what Exec or ResumeExec has given.
absl::StatusOr<Waited> ReportCommand(const ToolCall& call, const char* type, ExecResult exec);

// Set if the session has an open command that has ended by now.
absl::StatusOr<std::optional<Waited>> CollectCommand(const ToolCall& call, const char* type,
                                                     const std::string& id);

}  // namespace ptyd::tools
