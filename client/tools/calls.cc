#include "client/tools/calls.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/tools/compact.h"
#include "client/tools/errors.h"
#include "client/tools/excerpt.h"
#include "client/tools/output.h"
#include "client/tools/results.h"
#include "client/tools/sandbox_notes.h"
#include "client/tools/waits.h"
#include "proto/limits.h"
#include "ptyd/text.h"
#include "ptyd/typing.h"

namespace ptyd::tools {
namespace {

// How long to wait after a signal, so that the result can say if it ended the command.
constexpr std::chrono::milliseconds kSignalPatience{500};

Json WithOutput(const ToolCall& call, Waited waited, std::string_view echo = {}) {
  AddNewOutput(call, std::move(waited.output), echo, waited.result);
  return std::move(waited.result);
}

absl::StatusOr<Json> WaitAndReport(const ToolCall& call, const char* type, const std::string& id,
                                   const WaitParameters& wait, uint64_t since,
                                   std::string_view echo = {}) {
  PTYD_ASSIGN_OR_RETURN(Waited waited, Await(call, type, id, wait, since));
  return WithOutput(call, std::move(waited), echo);
}

// Spawning

SpawnOptions OptionsFor(const SpawnParameters& spawn, SpawnOptions options) {
  options.argv = spawn.argv;
  options.env.insert(options.env.end(), spawn.env.begin(), spawn.env.end());
  options.cwd = spawn.workdir;
  options.name = spawn.name;
  options.size = {.cols = spawn.size.cols > 0 ? spawn.size.cols : kDefaultCols,
                  .rows = spawn.size.rows > 0 ? spawn.size.rows : kDefaultRows};
  options.title = spawn.title.empty() ? Clip(spawn.description, kMaxTitleChars) : spawn.title;
  options.limits.timeout = spawn.timeout;
  options.description = spawn.description;
  AnnotateDescription(spawn.description, options.annotations);
  return options;
}

// Binds `options` to the very directory that was approved.
absl::Status ApproveSpawn(const ToolCall& call, const SpawnParameters& spawn,
                          SpawnOptions& options) {
  if (!call.caller.approver) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(const Workdir workdir,
                        ResolveWorkdir(*call.caller.approver, spawn.workdir));
  if (workdir.outside_project) PTYD_RETURN_IF_ERROR(call.Ask(AskToEnter(workdir)));
  options.cwd = workdir.path;
  options.cwd_identity = workdir.identity;
  return spawn.approved ? absl::OkStatus() : call.Ask(AskToSpawn(spawn));
}

// Removes the finished sessions that `newest` has pushed over a limit. Errors can be ignored,
// because the next spawn tries again.
void EvictFor(const SharedState& shared, const Client& client, const SessionInfo& newest) {
  Client all_owners = client.With({.owner = ""});
  absl::StatusOr<std::vector<SessionInfo>> sessions = all_owners.List();
  if (!sessions.ok()) return;
  for (const SessionInfo& session : shared.slots.Evictions(newest, *std::move(sessions))) {
    shared.exits.Settle(all_owners, session);
    shared.ledger.SetFate(
        session.owner, session.id,
        absl::StrCat(
            "It was evicted, with its output, to make room for a newer session. It had ended: ",
            StatePhrase(ResultFor("", session)), "."));
    all_owners.Remove(session.id, {.background = true}).IgnoreError();
  }
}

absl::StatusOr<SessionInfo> Launch(const ToolCall& call, const SpawnParameters& spawn,
                                   const SpawnOptions& options) {
  // A spawn that was cancelled halfway would leave a session that nobody knows of.
  Client client = call.client.With({.timeout = kSpawnTimeout, .canceller = Canceller::None()});
  absl::StatusOr<SessionInfo> started = client.Spawn(options);
  if (!started.ok()) return call.shared.sandboxes.Blame(started.status(), client, options);
  const SessionInfo& session = *started;
  if (spawn.notify_on_exit) {
    call.shared.exits.Expect(client, {.id = session.id,
                                      .owner = session.owner,
                                      .description = spawn.description,
                                      .timeout = spawn.timeout});
  }
  call.shared.ledger.SetFate(
      session.owner, session.id,
      "It was removed: by a person, or evicted by the supervisor for its age or the user's quota.");
  EvictFor(call.shared, client, session);
  return started;
}

// Never a path that a command could have replaced by a link, as it could one below the work tree.
std::string ProjectOf(const ToolCall& call) {
  if (!call.caller.approver) return call.client.surroundings().cwd;
  const Approver& host = *call.caller.approver;
  // opencode gives "/" as the worktree of a directory that is in no repository.
  return host.worktree.empty() || host.worktree == "/" ? host.directory : host.worktree;
}

// A profile can drop or replace variables, and the command would then quietly do something else.
void NoteIgnoredVariables(const ToolCall& call, const SpawnParameters& spawn, SpawnOptions options,
                          Json& result) {
  if (spawn.env.empty()) return;
  options.env = spawn.env;
  const absl::StatusOr<Explanation> explanation = call.client.Explain(options);
  if (!explanation.ok()) return;
  for (const Explanation::Finding& finding : explanation->findings) {
    if (!finding.rule.ends_with("environment")) continue;
    AddNote(
        absl::StrCat("Not all of env was set: the policy (", finding.rule, ") ", finding.text, "."),
        result);
  }
}

// Writing

bool AtPasswordPrompt(const SessionInfo& session) {
  return session.activity && session.activity->password_prompt;
}

// The session as it is after the prompt, which can take any time.
absl::StatusOr<SessionInfo> ApproveWrite(const ToolCall& call, WriteParameters& write) {
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, call.client.Status(write.id));
  if (session.outcome) {
    return Refusal(absl::StrCat("PTY session ", session.id, " has ended, and takes no input. ",
                                "pty_read shows its output; pty_spawn starts a new one."));
  }
  if (!call.caller.approver) return session;
  // At a password prompt the user approves masked text, which must then go to that prompt only.
  write.typing.write.secret = AtPasswordPrompt(session);
  PTYD_RETURN_IF_ERROR(call.Ask(AskToWrite(session, write)));
  PTYD_ASSIGN_OR_RETURN(session, call.client.Status(session.id));
  // The daemon checks this too, at the moment of writing, but for text alone.
  if (write.typing.write.secret && !AtPasswordPrompt(session)) {
    return Refusal("The password prompt has gone, so nothing was sent. pty_read shows what came.");
  }
  return session;
}

absl::StatusOr<Written> Deliver(const ToolCall& call, const SessionInfo& session,
                                WriteParameters& write) {
  const bool resizes = write.size != TerminalSize{};
  if (resizes) {
    PTYD_RETURN_IF_ERROR(call.client.Resize(
        session.id, {.cols = write.size.cols > 0 ? write.size.cols : session.size.cols,
                     .rows = write.size.rows > 0 ? write.size.rows : session.size.rows}));
  }
  if (write.typing.text.empty() && write.typing.keys.empty()) {
    return Written{.start_cursor = session.cursor, .cursor = session.cursor};
  }
  write.typing.write.stall_timeout = kWriteStallTimeout;
  PTYD_ASSIGN_OR_RETURN(Written written, Type(call.client, session.id, write.typing));
  if (resizes) written.start_cursor = session.cursor;
  return written;
}

absl::StatusOr<Json> ReportWrite(const ToolCall& call, const SessionInfo& session,
                                 const WriteParameters& write, uint64_t since) {
  if (!write.wait) {
    return Json{{"type", "pty.write"}, {"id", session.id}, {"cursor", since}};
  }
  const uint64_t unread = call.shared.ledger.ReadMark(session.id);
  const std::string_view echo = AtPasswordPrompt(session) ? std::string_view() : write.typing.text;
  absl::StatusOr<Json> result =
      WaitAndReport(call, "pty.write", session.id, *write.wait, since, echo);
  if (!result.ok()) return Annotate(result.status(), "The input was sent, but the wait failed");
  if (unread < since && !result->contains("screen") && !result->contains("showsScreen")) {
    AddNote(absl::StrCat("Earlier output is unread: pty_read with since ", unread, " shows it."),
            *result);
  }
  return result;
}

// Reading

bool Selects(const ReadParameters& read) {
  return read.screen || read.offset || read.limit || read.tail || read.column > 0 ||
         !read.pattern.empty();
}

absl::StatusOr<Json> WaitAndRead(const ToolCall& call, const std::string& id,
                                 const ReadParameters& read, const WaitParameters& wait) {
  const uint64_t since = read.since.value_or(call.shared.ledger.ReadMark(id));
  PTYD_ASSIGN_OR_RETURN(Waited waited, Await(call, "pty.read", id, wait, since, read.ignore_case));
  if (!Selects(read)) return WithOutput(call, std::move(waited));
  // With an offset, lines that the agent has already read can be asked for again.
  const uint64_t start = read.offset ? read.since.value_or(0) : since;
  PTYD_RETURN_IF_ERROR(AddSelection(call, id, read, start, waited.result));
  return std::move(waited.result);
}

absl::StatusOr<Json> ReadNow(const ToolCall& call, const SessionInfo& session,
                             const ReadParameters& read) {
  // Not all that the shell has ever printed.
  if (!Selects(read) && call.shared.ledger.Shell(session.id).command_is_open) {
    return WaitAndRead(call, session.id, read, {});
  }
  PTYD_ASSIGN_OR_RETURN(const auto ended, CollectCommand(call, "pty.read", session.id));
  Json result = ended ? ended->result : ResultFor("pty.read", session);
  PTYD_RETURN_IF_ERROR(AddSelection(call, session.id, read, read.since.value_or(0), result));
  return result;
}

// Killing

absl::StatusOr<SessionInfo> SendSignal(Client& client, const std::string& id, int signal) {
  // As from the keyboard, these are meant for a shell's job rather than for the shell.
  const bool typed = signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP;
  const absl::Status sent =
      client.Signal(id, signal, typed ? SignalTarget::kForeground : SignalTarget::kMain);
  if (!sent.ok() && GetErrorReason(sent) != ErrorReason::kSessionEnded) return sent;
  client.Wait(id, After(kSignalPatience)).IgnoreError();
  return client.Status(id);
}

}  // namespace

absl::Status ToolCall::CheckOwner() const {
  if (!shared.ledger.IsDeleted(caller.owner)) return absl::OkStatus();
  return Refusal("Session has been deleted, and its PTYs with it. Stop using them.");
}

absl::Status ToolCall::Ask(const PermissionRequest& request) const {
  if (caller.approver) PTYD_RETURN_IF_ERROR(caller.approver->approve(request));
  return CheckOwner();
}

absl::StatusOr<SessionInfo> Start(const ToolCall& call, const SpawnParameters& spawn,
                                  Json& remarks) {
  const auto list_all_owners = [&] { return call.client.With({.owner = ""}).List(); };
  PTYD_ASSIGN_OR_RETURN(const Slots::Reservation slot,
                        call.shared.slots.Reserve(call.caller.owner, list_all_owners));
  SpawnOptions options = OptionsFor(spawn, call.shared.spawn_defaults);
  slot.Tag(options.annotations);
  PTYD_RETURN_IF_ERROR(ApproveSpawn(call, spawn, options));
  PTYD_RETURN_IF_ERROR(call.shared.sandboxes.Place(call.client, ProjectOf(call), options));
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, Launch(call, spawn, options));
  NoteIgnoredVariables(call, spawn, std::move(options), remarks);
  if (const auto status = call.shared.sandboxes.Introduce(call.client, session)) {
    remarks["sandbox"] = DescribeView(*status);
  }
  return session;
}

// A program tells of a refused host in words that do not name the sandbox, such as "could not
// resolve". So the result does, once for each refusal.
absl::StatusOr<Json> WithUnreached(const ToolCall& call, const SessionInfo& session,
                                   absl::StatusOr<Json> result) {
  if (session.sandbox_id.empty() || !result.ok()) return result;
  // From inside, the sandbox has another owner than its session.
  absl::StatusOr<Reach> reach = call.client.With({.owner = ""}).DescribeReach(session.sandbox_id);
  if (!reach.ok()) return result;
  const WallTime newest = reach->refusals.empty()
                              ? WallTime()
                              : std::ranges::max(reach->refusals, {}, &Reach::Refusal::last).last;
  const WallTime told = call.shared.ledger.AdvanceRefusalMark(session.id, newest);
  std::erase_if(reach->refusals, [&](const Reach::Refusal& refusal) {
    return refusal.last <= told || refusal.last < session.started_at;
  });
  AddUnreached(*reach, session, *result);
  return result;
}

absl::StatusOr<Json> SpawnTool(const ToolCall& call, const Json& arguments) {
  PTYD_ASSIGN_OR_RETURN(const SpawnParameters spawn, ParseSpawn(arguments, call.shared.style));
  Json remarks = Json::object();
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, Start(call, spawn, remarks));
  absl::StatusOr<Json> result = spawn.wait
                                    ? WaitAndReport(call, "pty.spawn", session.id, *spawn.wait, 0)
                                    : ResultFor("pty.spawn", session);
  if (!result.ok()) return Annotate(result.status(), session.id + " started, but the wait failed");
  (*result)["unitName"] = session.unit_name;
  (*result)["pid"] = session.pid;
  AddRemarks(remarks, *result);
  return WithUnreached(call, session, std::move(result));
}

absl::StatusOr<Json> WriteTool(const ToolCall& call, const Json& arguments) {
  PTYD_ASSIGN_OR_RETURN(WriteParameters write, ParseWrite(arguments, call.shared.style));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, ApproveWrite(call, write));
  PTYD_ASSIGN_OR_RETURN(auto ended, CollectCommand(call, "pty.write", session.id));
  if (ended) {
    AddNote("Nothing was sent: the command had ended, and the shell would have run it.",
            ended->result);
    return WithOutput(call, *std::move(ended));
  }
  PTYD_ASSIGN_OR_RETURN(const Written written, Deliver(call, session, write));
  PTYD_ASSIGN_OR_RETURN(Json result, ReportWrite(call, session, write, written.start_cursor));
  result["bytes"] = write.typing.text.size();
  if (written.line_cut) {
    AddNote(absl::StrCat("The terminal dropped what a line had beyond ", kMaxCanonicalLineBytes,
                         " bytes: send shorter lines, or use a file."),
            result);
  }
  return WithUnreached(call, session, std::move(result));
}

absl::StatusOr<Json> ReadTool(const ToolCall& call, const Json& arguments) {
  PTYD_ASSIGN_OR_RETURN(const ReadParameters read, ParseRead(arguments, call.shared.style));
  PTYD_ASSIGN_OR_RETURN(const SessionInfo session, call.client.StatusOrRecorded(read.id));
  if (read.since > session.cursor) {
    return BadParameter(absl::StrCat("since is past the limit of ", session.cursor,
                                     ", which is where the output ends now"));
  }
  return WithUnreached(call, session,
                       read.wait && !session.gone ? WaitAndRead(call, session.id, read, *read.wait)
                                                  : ReadNow(call, session, read));
}

absl::StatusOr<Json> ListTool(const ToolCall& call, const Json& arguments) {
  PTYD_RETURN_IF_ERROR(ParseList(arguments));
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> sessions, call.client.List());
  Json list = Json::array();
  for (const SessionInfo& session : sessions) {
    list.push_back(ListEntry(session));
    if (call.compact()) list.back()["name"] = session.name;
  }
  return list;
}

absl::StatusOr<Json> KillTool(const ToolCall& call, const Json& arguments) {
  PTYD_ASSIGN_OR_RETURN(const KillParameters kill, ParseKill(arguments));
  PTYD_ASSIGN_OR_RETURN(SessionInfo session, call.client.Status(kill.id));
  PTYD_RETURN_IF_ERROR(call.Ask(AskToKill(session, kill)));
  // The daemon checks the owner again with each of these requests.
  const std::string id = session.id;
  if (kill.signal) {
    PTYD_ASSIGN_OR_RETURN(session, SendSignal(call.client, id, *kill.signal));
  }
  if (kill.signal && !kill.cleanup) {
    PTYD_ASSIGN_OR_RETURN(auto ended, CollectCommand(call, "pty.kill", id));
    if (ended) return WithOutput(call, *std::move(ended));
  }
  if (!kill.signal || kill.cleanup) {
    PTYD_ASSIGN_OR_RETURN(session, call.client.Stop(id));
  }
  call.shared.exits.Settle(call.client, session);
  if (kill.cleanup) {
    PTYD_RETURN_IF_ERROR(call.client.Remove(id));
    call.shared.ledger.SetFate(session.owner, id, "");
  }
  Json result = ResultFor("pty.kill", session);
  result["removed"] = kill.cleanup;
  return result;
}

}  // namespace ptyd::tools
