#pragma once

#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "ptyd/session.h"
#include "ptyd/typing.h"

// The five tools as a model sees them, and its parameters as checked, typed values.
namespace ptyd::tools {

using Json = nlohmann::ordered_json;

// In the form of MCP's `tools/list`. Hosts put "pty_" before each name.
Json ToolDefinitions();

struct WaitParameters {
  std::string pattern;
  std::optional<std::chrono::milliseconds> idle;
  bool input = false;
  std::chrono::milliseconds timeout{0};
};

struct SpawnParameters {
  std::vector<std::string> argv;
  std::string description;
  std::string workdir;
  // "NAME=value".
  std::vector<std::string> env;
  std::string title;
  bool notify_on_exit = false;
  std::chrono::seconds timeout{0};
  TerminalSize size;
  std::optional<WaitParameters> wait;
};

struct WriteParameters {
  std::string id;
  // Its text is decoded.
  Typing typing;
  // Zero keeps that side as it is.
  TerminalSize size;
  std::optional<WaitParameters> wait;
};

struct ReadParameters {
  std::string id;
  std::optional<uint64_t> since;
  std::optional<uint64_t> offset;
  std::optional<uint64_t> limit;
  std::optional<uint64_t> tail;
  std::string pattern;
  bool ignore_case = false;
  bool screen = false;
  std::optional<WaitParameters> wait;
};

struct KillParameters {
  std::string id;
  bool cleanup = false;
  std::optional<int> signal;
};

absl::StatusOr<SpawnParameters> ParseSpawn(const Json& arguments);
absl::StatusOr<WriteParameters> ParseWrite(const Json& arguments);
absl::StatusOr<ReadParameters> ParseRead(const Json& arguments);
absl::Status ParseList(const Json& arguments);
absl::StatusOr<KillParameters> ParseKill(const Json& arguments);

}  // namespace ptyd::tools
