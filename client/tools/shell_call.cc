#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/tools/calls.h"
#include "client/tools/compact.h"
#include "client/tools/errors.h"
#include "client/tools/results.h"
#include "client/tools/waits.h"
#include "ptyd/shell.h"

namespace ptyd::tools {
namespace {

constexpr char kShellResult[] = "pty.shell";

// The live session of that name or id. If it is a name, a new bash takes it.
absl::StatusOr<SessionInfo> FindOrStartShell(const ToolCall& call, const std::string& name,
                                             Json& remarks, bool& started) {
  absl::StatusOr<SessionInfo> found = call.client.Status(name);
  if (found.ok() && !found->outcome) return found;
  if (!found.ok() && GetErrorReason(found.status()) != ErrorReason::kSessionNotFound) return found;
  if (name.starts_with("pty_")) {
    if (!found.ok()) return found;
    return Refusal(
        absl::StrCat("PTY session ", name, " has ended. Leave out id to use your own shell."));
  }
  // The agent may count on an earlier one's directory and variables, or have misspelt the name.
  const bool had_one = found.ok() || !call.shared.ledger.Fate(call.caller.owner, name).empty();
  if (had_one || name != kDefaultShellName) {
    AddNote("This is a new shell, in the project's directory.", remarks);
  }
  const SpawnParameters bash = {
      .argv = {"bash"}, .description = "An agent's shell", .name = name, .approved = true};
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, Start(call, bash, remarks));
  call.shared.ledger.SetFate(call.caller.owner, name,
                             "That shell was removed, and pty_shell starts a new one.");
  started = true;
  return session;
}

// A shell goes wherever `cd` takes it, so the host is asked about that place as about a `workdir`.
absl::Status ApproveDirectory(const ToolCall& call, const std::string& cwd) {
  if (!call.caller.approver || cwd.empty()) return absl::OkStatus();
  // One that only a sandbox has is not found.
  const Workdir workdir = ResolveWorkdir(*call.caller.approver, cwd)
                              .value_or(Workdir{.path = cwd, .outside_project = true});
  return workdir.outside_project ? call.Ask(AskToEnter(workdir)) : absl::OkStatus();
}

void AddNextStep(ExecResult::Reason reason, const std::string& name, Json& result) {
  using enum ExecResult::Reason;
  const std::string id = JsonText(Json(name));
  if (reason == kRunning) {
    AddNote(absl::StrCat("pty_read with id ", id, " and wait {} goes on waiting."), result);
  } else if (reason == kInput || reason == kPassword) {
    AddNote(absl::StrCat("Answer by pty_write with id ", id, " and wait {}."), result);
  } else if (reason == kBusy) {
    AddNote(absl::StrCat("With id ", id, ", pty_read waits for that and pty_write answers it or ",
                         "presses C-c. Another id gives another shell."),
            result);
  } else if (reason == kNotAShell) {
    AddNote("pty_write types into it.", result);
  }
}

void NoteEarlierCommand(const Waited& earlier, Json& result) {
  AddNote(absl::StrCat("The command before it had ended: ", StatePhrase(earlier.result), "."),
          result);
  const std::vector<Line>& unread = earlier.output.text.lines;
  if (unread.empty()) return;
  AddNote(absl::StrCat("The rest of its output is at offset ", unread[0].number - 1, "."), result);
}

absl::StatusOr<Json> RunCommand(const ToolCall& call, const SessionInfo& session,
                                const ShellParameters& shell, const ExecOptions& options) {
  Ledger& ledger = call.shared.ledger;
  // One that ended unseen may also have changed the directory.
  PTYD_ASSIGN_OR_RETURN(const auto earlier, CollectCommand(call, kShellResult, session.id));
  const ShellState before = ledger.Shell(session.id);
  PTYD_RETURN_IF_ERROR(ApproveDirectory(call, before.cwd));
  call.caller.awaited.Set(session.id, session.cursor);
  absl::StatusOr<ExecResult> exec = Exec(call.client, session.id, shell.command, options);
  if (GetErrorReason(exec.status()) == ErrorReason::kCancelled) {
    ledger.SetShell(
        session.id,
        {.cwd = before.cwd, .command = before.command, .command_is_open = true, .cancelled = true});
  }
  PTYD_RETURN_IF_ERROR(exec.status());

  const ExecResult::Reason reason = exec->reason;
  Json result = {{"type", kShellResult}, {"status", exec->detail}};
  // Then the earlier command stays open, and its output unread.
  if (reason != ExecResult::Reason::kBusy && reason != ExecResult::Reason::kNotAShell) {
    ledger.SetShell(session.id, {.cwd = before.cwd, .command = exec->command_id});
    PTYD_ASSIGN_OR_RETURN(Waited waited, ReportCommand(call, kShellResult, *std::move(exec)));
    result = std::move(waited.result);
    AddNewOutput(call, std::move(waited.output), {}, result);
  }
  AddNextStep(reason, shell.id, result);
  if (earlier) NoteEarlierCommand(*earlier, result);
  return result;
}

}  // namespace

absl::StatusOr<Json> ShellTool(const ToolCall& call, const Json& arguments) {
  PTYD_ASSIGN_OR_RETURN(const ShellParameters shell, ParseShell(arguments));
  PTYD_RETURN_IF_ERROR(call.Ask(AskToRun(shell.command)));
  ExecOptions options = {.deadline = After(shell.timeout), .description = shell.description};

  const Turns::Key turn = {call.caller.owner, shell.id};
  if (!call.shared.turns.Begin(turn, options.deadline)) {
    return Refusal("The shell is busy with another call, so the command was not run. Call again.");
  }
  const absl::Cleanup end_turn = [&] { call.shared.turns.End(turn); };

  Json remarks = Json::object();
  bool started = false;
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session,
                        FindOrStartShell(call, shell.id, remarks, started));
  // The user's start-up files can be slow.
  if (started) options.busy_timeout = kDefaultWait;
  PTYD_ASSIGN_OR_RETURN(Json result, RunCommand(call, session, shell, options));
  AddRemarks(remarks, result);
  return WithUnreached(call, session, std::move(result));
}

}  // namespace ptyd::tools
