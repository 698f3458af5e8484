#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ptyd/client.h"
#include "ptyd/text.h"

// One command in a session's bash or zsh, with its output and its status. The shell needs no
// set-up, and keeps its directory, variables, functions and jobs from call to call.
//
//   absl::StatusOr<ptyd::ExecResult> result = ptyd::Exec(client, "shell", "make", {});
//   if (result->reason == ptyd::ExecResult::Reason::kInput) {
//     client.Write("shell", "y\r");
//     result = ptyd::ResumeExec(client, "shell", {.since = result->text.cursor});
//   }
//
// Calls block, and end with kCancelled if the Client's Canceller fires; the command then runs on.
// A daemon without the feature "shell-commands" gives kUnsupported.
namespace ptyd {

inline constexpr size_t kMaxExecBytes = size_t{128} << 10;

struct ExecOptions {
  // When to stop waiting for the command, which is left running. It starts even with kNoWait.
  Deadline deadline = kNoDeadline;
  // Return when the command waits for input or a password. Otherwise a person can answer it.
  bool return_for_input = true;
  // Of more text than this, the result keeps the start and the end.
  size_t max_text_bytes = size_t{1} << 20;
  // Gets all of the text, piece by piece, once nothing can change it any more.
  std::function<absl::Status(std::string_view)> sink;
  // It gets each line as soon as it is finished, and again if the command draws it anew.
  bool live_sink = false;
  // A cancel also interrupts the command, as Ctrl-C does.
  bool interrupt_on_cancel = false;

  // Only for Exec.

  // What the command is for. It goes into the history.
  std::string description;
  // How long a shell that runs something else may take to come to its prompt.
  std::chrono::milliseconds busy_timeout = std::chrono::seconds(2);

  // Only for ResumeExec: leave out the output before this cursor.
  uint64_t since = 0;
};

struct ExecResult {
  enum class Reason {
    // The only one with an `exit_code`.
    kFinished,

    // The command has not ended, and ResumeExec goes on waiting for it.
    kRunning,
    kInput,
    kPassword,

    // The session has ended, as after `exit`, and `session` has its outcome.
    kShellEnded,
    // The shell is at a prompt, but no end of the command was seen, as after `exec bash`. So the
    // status is unknown. The next Exec works as usual.
    kUnmarked,

    // None of the text was run.
    kIncomplete,
    kBusy,
    kNotAShell,
  };

  Reason reason = Reason::kRunning;
  // The reason as a sentence for people or models. Empty for kFinished.
  std::string detail;
  std::optional<int> exit_code;
  // The shell's directory after the command. Empty if it is not known.
  std::string cwd;
  // Until the command's end or, without one, until now.
  std::chrono::microseconds duration{0};
  // What the terminal was sent while the command ran, without prompt or echo. Line numbers are the
  // session's, and `text.cursor` is the `since` of a later ResumeExec.
  Text text;
  // The last of its lines has no newline.
  bool open_line = false;
  // The cursor at which `text` starts.
  uint64_t start_cursor = 0;
  // As last reported.
  SessionInfo session;
  // ShellCommand::id, or 0 if nothing was sent. It tells whether ResumeExec found the same command.
  uint64_t command_id = 0;

  // The lines of `text` as one string.
  std::string Output() const;
};

// "finished", "running", "input", "password", "shell-ended", "unmarked", "incomplete", "busy" or
// "not-a-shell".
std::string_view ReasonName(ExecResult::Reason reason);

// Runs `command`, which can have many lines and any byte but NUL, exactly as written. What a person
// has typed at the prompt and not entered is cancelled with Ctrl-C.
absl::StatusOr<ExecResult> Exec(Client& client, std::string_view session, std::string_view command,
                                const ExecOptions& options = {});

// Goes on waiting for the session's last Exec, whichever process made it. If that has ended, it
// gives the result again. kBadRequest if there was none.
absl::StatusOr<ExecResult> ResumeExec(Client& client, std::string_view session,
                                      const ExecOptions& options = {});

}  // namespace ptyd
