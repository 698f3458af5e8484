#include "client/tools/waits.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "client/tools/compact.h"
#include "client/tools/excerpt.h"
#include "client/tools/results.h"
#include "ptyd/text.h"

namespace ptyd::tools {
namespace {

constexpr size_t kMaxShownDirectoryChars = 200;
constexpr std::chrono::milliseconds kPauseAfterFrame{100};
constexpr std::chrono::milliseconds kMaxFrameTime{500};

// The screen can match while the rest of it is still being drawn, and the agent is to see it all.
absl::StatusOr<WaitResult> WaitForWholeFrame(Client& client, const std::string& id,
                                             const WaitOptions& options) {
  using enum WaitResult::Reason;
  PTYD_ASSIGN_OR_RETURN(WaitResult waited, WaitFor(client, id, options));
  if (waited.reason != kScreen && waited.reason != kScreenGone) return waited;
  const WaitOptions frame = {.since = options.since,
                             .idle = kPauseAfterFrame,
                             .input = true,
                             .deadline = After(kMaxFrameTime)};
  PTYD_ASSIGN_OR_RETURN(WaitResult settled, WaitFor(client, id, frame));
  settled.reason = waited.reason;
  settled.match = std::move(waited.match);
  return settled;
}

void AddReason(const WaitResult& waited, Json& result) {
  using enum WaitResult::Reason;
  result["reason"] = ReasonName(waited.reason);
  if (waited.reason == kPattern || waited.reason == kScreen) {
    result["match"] = Clip(waited.match, kMaxPatternChars);
  } else if (waited.reason == kTimeout) {
    AddNote("The wait ran out, not the command: pty_read with wait goes on from here.", result);
  }
}

bool IsStillRunning(ExecResult::Reason reason) {
  using enum ExecResult::Reason;
  return reason == kRunning || reason == kInput || reason == kPassword;
}

std::string CommandPhrase(const ExecResult& exec) {
  using enum ExecResult::Reason;
  const Activity activity = exec.session.activity.value_or(Activity{});
  switch (exec.reason) {
    case kFinished:
      return absl::StrCat("exit ", exec.exit_code.value_or(-1));
    case kRunning:
      // If it has ended since, what waits for input is the shell.
      if (exec.session.outcome || !activity.shell_at_prompt.empty()) return "running";
      return StatePhrase(ResultFor("", exec.session));
    case kInput:
      return "waiting for input";
    case kPassword:
      return "wants a password";
    case kShellEnded:
      return "the shell ended: " + StatePhrase(ResultFor("", exec.session));
    case kUnmarked:
    case kIncomplete:
    case kBusy:
    case kNotAShell:
      break;
  }
  return EscapeUnreadable(exec.detail);
}

// A shell tells only of its last command, which need not be the one that the agent means.
const char* WhoseStatus(const ShellState& shell, uint64_t command) {
  if (shell.cancelled) return command == shell.command ? "not run; the command before it: " : "";
  return command == shell.command ? "" : "its status is unknown; somebody else's later command: ";
}

// A call that was cancelled leaves its command open, though it may never have been sent.
bool CloseIfNeverSent(const ToolCall& call, const std::string& id, const absl::Status& resumed) {
  if (GetErrorReason(resumed) != ErrorReason::kBadRequest) return false;
  call.shared.ledger.SetShell(id, {});
  return true;
}

// Whatever else it waits for, it is over once the shell is back at its prompt.
absl::StatusOr<Waited> AwaitCommand(const ToolCall& call, const char* type, const std::string& id,
                                    const WaitOptions& wait) {
  ExecOptions resume = {
      .deadline = wait.deadline, .return_for_input = wait.input, .since = wait.since};
  std::optional<WaitResult> waited;
  if (!wait.pattern.empty() || !wait.screen.empty() || !wait.screen_gone.empty() || wait.idle) {
    WaitOptions or_prompt = wait;
    or_prompt.input = true;
    PTYD_ASSIGN_OR_RETURN(waited, WaitForWholeFrame(call.client, id, or_prompt));
    const bool at_input = waited->reason == WaitResult::Reason::kInput;
    resume = {.deadline = at_input ? wait.deadline : kNoWait, .since = wait.since};
  }
  PTYD_ASSIGN_OR_RETURN(ExecResult exec, ResumeExec(call.client, id, resume));
  const bool asks = waited && waited->reason == WaitResult::Reason::kInput;
  // It was the command that read the terminal, as some servers do all the time.
  if (asks && !wait.input && IsStillRunning(exec.reason)) {
    PTYD_ASSIGN_OR_RETURN(waited, WaitForWholeFrame(call.client, id, wait));
    PTYD_ASSIGN_OR_RETURN(exec,
                          ResumeExec(call.client, id, {.deadline = kNoWait, .since = wait.since}));
  }
  const bool running = IsStillRunning(exec.reason);
  PTYD_ASSIGN_OR_RETURN(Waited report, ReportCommand(call, type, std::move(exec)));
  if (waited && running) AddReason(*waited, report.result);
  return report;
}

}  // namespace

absl::StatusOr<Waited> Await(const ToolCall& call, const char* type, const std::string& id,
                             const WaitParameters& wait, uint64_t since, bool ignore_case) {
  const WaitOptions options = {.since = since,
                               .pattern = wait.pattern,
                               .ignore_case = ignore_case,
                               .idle = wait.idle,
                               .input = wait.input,
                               .deadline = After(wait.timeout),
                               .screen = wait.screen,
                               .screen_gone = wait.screen_gone};
  call.caller.awaited.Set(id, since);
  if (call.shared.ledger.Shell(id).command_is_open) {
    absl::StatusOr<Waited> waited = AwaitCommand(call, type, id, options);
    if (!CloseIfNeverSent(call, id, waited.status())) return waited;
  }
  PTYD_ASSIGN_OR_RETURN(WaitResult waited, WaitForWholeFrame(call.client, id, options));
  // Only a status says whether it is at a password prompt.
  if (!waited.session.outcome) {
    PTYD_ASSIGN_OR_RETURN(waited.session, call.client.Status(id));
  }
  call.shared.ledger.AdvanceReadMark(id, waited.text.cursor);
  Json result = ResultFor(type, waited.session);
  AddReason(waited, result);
  const bool may_draw = !waited.session.outcome;
  return Waited{std::move(result),
                {std::move(waited.session), std::move(waited.text), since, may_draw}};
}

absl::StatusOr<Waited> ReportCommand(const ToolCall& call, const char* type, ExecResult exec) {
  const std::string id = exec.session.id;
  if (exec.reason == ExecResult::Reason::kRunning) {
    PTYD_ASSIGN_OR_RETURN(exec.session, call.client.Status(id));
  }
  Json result = ResultFor(type, exec.session);
  ShellState shell = call.shared.ledger.Shell(id);
  std::string status = absl::StrCat(WhoseStatus(shell, exec.command_id), CommandPhrase(exec));
  shell = {.cwd = shell.cwd, .command = exec.command_id};
  if (!exec.cwd.empty() && exec.cwd != (shell.cwd.empty() ? exec.session.cwd : shell.cwd)) {
    absl::StrAppend(&status, "; now in ",
                    Clip(EscapeUnreadable(exec.cwd), kMaxShownDirectoryChars));
    shell.cwd = exec.cwd;
  }
  result["status"] = status;
  shell.command_is_open = IsStillRunning(exec.reason);
  call.shared.ledger.SetShell(id, shell);
  call.shared.ledger.AdvanceReadMark(id, exec.text.cursor);
  if (!shell.command_is_open) call.shared.ledger.SetSeenScreen(id, std::nullopt);
  return Waited{std::move(result),
                {std::move(exec.session), std::move(exec.text), exec.start_cursor,
                 /*may_draw=*/shell.command_is_open}};
}

absl::StatusOr<std::optional<Waited>> CollectCommand(const ToolCall& call, const char* type,
                                                     const std::string& id) {
  if (!call.shared.ledger.Shell(id).command_is_open) return std::nullopt;
  const ExecOptions now = {.deadline = kNoWait, .since = call.shared.ledger.ReadMark(id)};
  absl::StatusOr<ExecResult> exec = ResumeExec(call.client, id, now);
  if (CloseIfNeverSent(call, id, exec.status())) return std::nullopt;
  PTYD_RETURN_IF_ERROR(exec.status());
  if (IsStillRunning(exec->reason)) return std::nullopt;
  return ReportCommand(call, type, *std::move(exec));
}

}  // namespace ptyd::tools
