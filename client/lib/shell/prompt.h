#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/lib/shell/scripts.h"
#include "ptyd/shell.h"

namespace ptyd::client {

// How long a shell may take over what is normally quick: its start-up files, a prompt, or a mark.
inline constexpr std::chrono::seconds kShellAnswerTime{30};

// The session's count of LFs at the end of `gap`, which only a read tells.
absl::StatusOr<uint64_t> NewlinesAfter(Client& client, const Stream& stream, const Gap& gap);

// Brings a shell from wherever it is to where it reads a command, on a stream with activity.
//
// Whatever it types is conditional on nobody else having typed since the shell was seen at its
// prompt. So of two callers only one gets through, and no keys land in another's command.
class ShellPrompt {
 public:
  ShellPrompt(Client& client, Stream& stream) : client_(client), stream_(stream) {}

  // Reads the output that came just before the stream, since the prompt may be in it.
  absl::Status Recall();

  // Waits for the prompt of a bash or zsh until `patience`. A shell that is starting, or has just
  // ended a command, is given until `long_patience`. If it gives false, activity() says why.
  absl::StatusOr<bool> Await(Deadline patience, Deadline long_patience);
  const Activity& activity() const { return activity_; }
  ShellKind kind() const { return *ShellKindOf(activity_.shell_at_prompt); }
  // The shell was not at its prompt at first, so another caller may have had a turn.
  bool waited() const { return waited_; }
  // Nobody has typed since the session began, or since its last command was sent.
  bool untouched() const;
  // The LFs in the output before the stream's cursor.
  uint64_t newlines() const { return newlines_; }

  // Presses Ctrl-C, which ends a half-typed line, a continuation or a search, and waits for the
  // next prompt. False if another writer came first.
  absl::StatusOr<bool> Clear();

  struct Reading {
    enum class State { kReady, kOvertaken, kNoAnswer };

    State state = State::kNoAnswer;
    bool has_functions = false;
    std::string banner;
    // The count of inputs that the next write must find.
    uint64_t inputs = 0;
  };
  absl::StatusOr<Reading> StartReading(std::string_view command);

 private:
  absl::StatusOr<std::optional<Event>> Next(Deadline deadline);
  absl::StatusOr<Reading> AwaitReady(const std::string& token, size_t line_length, uint64_t inputs,
                                     std::string_view command);
  bool at_prompt() const { return ShellKindOf(activity_.shell_at_prompt).has_value(); }
  std::string KeysFor(const std::string& line) const;

  Client& client_;
  Stream& stream_;
  const std::optional<ShellCommand> last_ = stream_.session().command;
  Activity activity_;
  uint64_t newlines_ = stream_.session().newlines;
  bool waited_ = false;
  // Activity from before this count of inputs is out of date.
  uint64_t typed_ = 0;
  // The end of the output.
  std::string recent_;
};

}  // namespace ptyd::client
