#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/lib/shell/feature.h"
#include "client/lib/shell/follow.h"
#include "client/lib/shell/prompt.h"
#include "client/lib/shell/scripts.h"
#include "proto/errors.h"
#include "ptyd/shell.h"

namespace ptyd {
namespace {

using client::CommandFollower;
using client::CommandKey;
using client::ShellPrompt;

absl::Status CheckCommandText(std::string_view command) {
  if (command.size() > kMaxExecBytes) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("the command: ", command.size(), " bytes is over the limit of ",
                                  kMaxExecBytes));
  }
  if (command.find('\0') == std::string_view::npos) return absl::OkStatus();
  return MakeError(wire::Error::BAD_REQUEST, "the command contains a NUL byte");
}

absl::StatusOr<ExecResult> FollowKept(Client& client, const std::string& session,
                                      const ShellCommand& command, const ExecOptions& options) {
  std::optional<CommandKey> key = CommandKey::Parse(command.key);
  if (!key) {
    return MakeError(wire::Error::DENIED,
                     "only those who may type into a session can wait for its command");
  }
  PTYD_ASSIGN_OR_RETURN(Stream stream,
                        client.Watch(session, {.since = command.cursor, .activity = true}));
  return CommandFollower(client, stream, command, *std::move(key), options).Run();
}

ExecResult NotRun(ExecResult::Reason reason, const std::string& why, const Stream& stream) {
  return {.reason = reason,
          .detail = why + ", so the command was not run",
          .text = {.cursor = stream.cursor()},
          .start_cursor = stream.cursor(),
          .session = stream.session()};
}

ExecResult NotAtPrompt(const Activity& activity, const Stream& stream) {
  const std::string& program = activity.foreground_program;
  const bool asks = activity.waiting_for_input == Activity::Waiting::kYes;
  if (!activity.busy && !program.empty() && !client::ShellKindOf(program)) {
    return NotRun(ExecResult::Reason::kNotAShell,
                  absl::StrCat("the session runs ", program, ", which is not bash or zsh"), stream);
  }
  return NotRun(ExecResult::Reason::kBusy,
                absl::StrCat("the shell is busy: ", program.empty() ? "a job" : program,
                             asks ? " is waiting for input" : " is running"),
                stream);
}

// One call of Exec. An attempt that gives no result has run nothing, and another follows.
class Execution {
 public:
  Execution(Client& client, std::string_view session, std::string_view text,
            const ExecOptions& options)
      : client_(client), session_(session), text_(text), options_(options) {
    options_.since = 0;
  }

  absl::StatusOr<ExecResult> Run() {
    while (true) {
      PTYD_ASSIGN_OR_RETURN(Stream stream,
                            client_.Watch(session_, {.activity = true, .command = true}));
      session_ = stream.session().id;
      PTYD_ASSIGN_OR_RETURN(std::optional<ExecResult> result, Attempt(stream));
      if (result) return *std::move(result);
      if (failures_ == kMaxFailures) {
        return NotRun(ExecResult::Reason::kNotAShell, "the shell does not answer as bash or zsh do",
                      stream);
      }
      if (Deadline::clock::now() >= give_up_at_)
        return NotRun(ExecResult::Reason::kBusy, "somebody else keeps typing", stream);
    }
  }

 private:
  static constexpr int kMaxFailures = 3;

  absl::StatusOr<std::optional<ExecResult>> Attempt(Stream& stream) {
    if (stream.session().pipes)
      return NotRun(ExecResult::Reason::kNotAShell, "the session has no terminal", stream);
    std::optional<ShellCommand> last = stream.session().command;
    ShellPrompt prompt(client_, stream);
    PTYD_RETURN_IF_ERROR(prompt.Recall());
    PTYD_ASSIGN_OR_RETURN(const bool at_prompt,
                          prompt.Await(patience_, std::min(options_.deadline, give_up_at_)));
    if (!at_prompt) return NotAtPrompt(prompt.activity(), stream);
    if (prompt.waited() && !prompt.untouched()) return std::nullopt;
    if (last && !last->end) PTYD_RETURN_IF_ERROR(LookForEnd(*last));
    if (!prompt.untouched() || (last && !last->end) || failures_ > 0) {
      PTYD_ASSIGN_OR_RETURN(const bool cleared, prompt.Clear());
      if (!cleared) return std::nullopt;
    }
    PTYD_ASSIGN_OR_RETURN(const ShellPrompt::Reading reading, prompt.StartReading(text_));
    if (reading.state == ShellPrompt::Reading::State::kNoAnswer) ++failures_;
    if (reading.state != ShellPrompt::Reading::State::kReady) return std::nullopt;
    return Send(stream, prompt, reading, last && last->end ? last->end->exit_code : 0);
  }

  // A command that was left running gets its status in the history here.
  absl::Status LookForEnd(ShellCommand& last) {
    if (last.key.empty()) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(
        const ExecResult result,
        FollowKept(client_, session_, last, {.deadline = kNoWait, .since = UINT64_MAX}));
    if (result.exit_code) last.end = {*result.exit_code, result.duration};
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<ExecResult>> Send(Stream& stream, const ShellPrompt& prompt,
                                                 const ShellPrompt::Reading& reading,
                                                 int last_status) {
    const CommandKey key = CommandKey::New(prompt.activity().foreground_pid);
    ShellCommand command{.id = RandomUint64() | 1,
                         .text = std::string(text_),
                         .description = options_.description,
                         .key = key.Text()};
    // A command can unset the functions, and leave the variable that says they are there.
    const bool define_functions = !reading.has_functions || failures_ > 0;
    const std::string encoded = client::EncodeForShell(
        prompt.kind(), {text_, key, reading.banner, last_status, define_functions});
    // Half of it would leave the shell reading.
    Client steady = client_.With({.canceller = Canceller::None()});
    PTYD_ASSIGN_OR_RETURN(const Written written,
                          steady.Write(session_, encoded,
                                       {.stall_timeout = client::kShellAnswerTime,
                                        .secret = true,
                                        .if_inputs = reading.inputs,
                                        .command = command}));
    if (written.overtaken) {
      // The shell has read somebody's keys in place of the command.
      PTYD_RETURN_IF_ERROR(steady.Write(session_, "\x03").status());
      return std::nullopt;
    }
    command.started_at = std::chrono::floor<std::chrono::microseconds>(WallTime::clock::now());
    command.cursor = stream.cursor();
    command.newlines = prompt.newlines();
    command.inputs = written.inputs;
    CommandFollower follower(client_, stream, std::move(command), key, options_);
    PTYD_ASSIGN_OR_RETURN(ExecResult result, follower.Run());
    if (!follower.never_began()) return result;
    ++failures_;
    return std::nullopt;
  }

  Client& client_;
  std::string session_;
  const std::string_view text_;
  ExecOptions options_;
  const Deadline patience_ = After(options_.busy_timeout);
  const Deadline give_up_at_ = std::max(patience_, After(client::kShellAnswerTime));
  // How often the shell was typed into, and did not do its part.
  int failures_ = 0;
};

}  // namespace

std::string ExecResult::Output() const {
  std::string output;
  for (const Line& line : text.lines) output.append(line.text).push_back('\n');
  if (open_line && !output.empty()) output.pop_back();
  return output;
}

std::string_view ReasonName(ExecResult::Reason reason) {
  constexpr std::string_view kNames[] = {"finished",   "running",     "input",
                                         "password",   "shell-ended", "unmarked",
                                         "incomplete", "busy",        "not-a-shell"};
  return kNames[static_cast<size_t>(reason)];
}

absl::StatusOr<ExecResult> Exec(Client& client, std::string_view session, std::string_view command,
                                const ExecOptions& options) {
  PTYD_RETURN_IF_ERROR(client::CheckShellCommands(client.server()));
  PTYD_RETURN_IF_ERROR(CheckCommandText(command));
  return Execution(client, session, command, options).Run();
}

absl::StatusOr<ExecResult> ResumeExec(Client& client, std::string_view session,
                                      const ExecOptions& options) {
  PTYD_RETURN_IF_ERROR(client::CheckShellCommands(client.server()));
  PTYD_ASSIGN_OR_RETURN(const Stream stream,
                        client.Watch(session, {.no_output = true, .command = true}));
  const SessionInfo& info = stream.session();
  if (!info.command) {
    return MakeError(wire::Error::BAD_REQUEST, "no command has been run in this session's shell");
  }
  return FollowKept(client, info.id, *info.command, options);
}

}  // namespace ptyd
