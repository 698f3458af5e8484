#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "ptyd/session.h"

// The JSON that clients send, as typed values. An empty body is `{}`, and unknown keys are
// ignored. An error is a 400 that says where the fault is, in opencode's words.
namespace ptyd::web {

struct CreateBody {
  std::string command;
  std::vector<std::string> args;
  std::string cwd;
  std::string title;
  // "NAME=value".
  std::vector<std::string> env;
};
absl::StatusOr<CreateBody> ParseCreateBody(std::string_view json);

struct UpdateBody {
  std::string title;
  std::optional<TerminalSize> size;
};
absl::StatusOr<UpdateBody> ParseUpdateBody(std::string_view json);

struct ShellBody {
  std::string name;
};
absl::StatusOr<ShellBody> ParseShellBody(std::string_view json);

struct AnswerBody {
  std::string sandbox;
  std::string host;
  bool allow = false;
};
absl::StatusOr<AnswerBody> ParseAnswerBody(std::string_view json);

// A text message from the page.
struct PageControl {
  std::optional<uint64_t> ack;
  std::optional<TerminalSize> size;
};
absl::StatusOr<PageControl> ParsePageControl(std::string_view json);

}  // namespace ptyd::web
