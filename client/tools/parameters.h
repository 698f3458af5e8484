#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "client/tools/definitions.h"
#include "ptyd/session.h"
#include "ptyd/typing.h"

// A model's parameters as checked, typed values.
namespace ptyd::tools {

struct WaitParameters {
  std::string pattern;
  std::string screen;
  std::string screen_gone;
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
  // These are for the shell tool, whose host is asked about the command and not about bash.
  std::string name;
  bool approved = false;
};

struct ShellParameters {
  std::string command;
  // A name or an id.
  std::string id;
  std::string description;
  std::chrono::milliseconds timeout{0};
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
  uint64_t column = 0;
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

absl::StatusOr<ShellParameters> ParseShell(const Json& arguments);
absl::StatusOr<SpawnParameters> ParseSpawn(const Json& arguments, Style style = Style::kJson);
absl::StatusOr<WriteParameters> ParseWrite(const Json& arguments, Style style = Style::kJson);
absl::StatusOr<ReadParameters> ParseRead(const Json& arguments, Style style = Style::kJson);
absl::Status ParseList(const Json& arguments);
absl::StatusOr<KillParameters> ParseKill(const Json& arguments);

}  // namespace ptyd::tools
