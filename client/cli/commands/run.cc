#include <unistd.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/attach/attached.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/pipes/piped_run.h"
#include "client/cli/recording/pages.h"
#include "client/cli/sandbox/report.h"
#include "client/cli/signals.h"
#include "client/cli/spawn_options.h"
#include "client/cli/ssh_agent.h"
#include "client/command_line/print.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

// If the supervisor takes longer, the lease removes the session.
constexpr std::chrono::seconds kRemovalPatience{5};
constexpr std::chrono::seconds kStopPatience = kStopGrace + kRemovalPatience;

// The command has a terminal even if we do not, and so would start a pager that gets no keys.
void TurnPagersOff(const Surroundings& inherited, SpawnOptions& spawn) {
  std::vector<std::string> pagers = {"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
                                     "SYSTEMD_PAGER=cat"};
  for (const std::string& entry : inherited.env) {
    const std::string name = entry.substr(0, entry.find('='));
    if (name.ends_with("_PAGER")) pagers.push_back(name + "=cat");
  }
  // In front, so that --env wins.
  spawn.env.insert(spawn.env.begin(), pagers.begin(), pagers.end());
}

void DeclarePipes(Options& options, SpawnOptions& spawn) {
  options.Flag("--pipe", spawn.pipes, "No terminal: three pipes, with standard error kept apart");
}

class SpawnCommand final : public Command {
 public:
  void Declare(Options& options) override {
    DeclareSpawnOptions(options, spawn_);
    DeclarePipes(options, spawn_);
    options.Details("It returns once the exec has succeeded. The session stays until `ptyctl rm`.");
    options.Example("ptyctl spawn --name web -- python3 -m http.server",
                    "Start a server that outlives this login");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    DefaultToOwnSize(spawn_);
    spawn_.follow_ssh_agent = isatty(STDIN_FILENO) != 0 || HasSshAgent(client);
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Spawn(spawn_));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintSessionJson(session)
                                      : Print(Printable(session.id) + "\n"));
    return 0;
  }

 private:
  SpawnOptions spawn_;
};

class RunCommand final : public Command {
 public:
  void Declare(Options& options) override {
    DeclareSpawnOptions(options, spawn_);
    DeclareDetachKeys(options, detach_keys_);
    DeclarePipes(options, spawn_);
    options.Flag("-n,--no-input", no_input_, "Read no input: the command's is empty");
    options.Details(
        "The session is removed at the end, or stopped if ptyctl is killed. On a terminal, C-]\n"
        "then d detaches and leaves it running, and Ctrl-Z suspends it.");
    options.Example("ptyctl run --timeout 10min --memory 2G -- make -j8",
                    "Build within a deadline and a memory limit");
    options.Example("ptyctl run --profile agent -- codex", "Confine a whole agent to this project");
    options.Example("tar c . | ptyctl run --pipe -- gzip > all.tgz", "Use it in a pipeline");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (no_input_) PTYD_RETURN_IF_ERROR(ReplaceByNull(STDIN_FILENO));
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const AttachOptions attach, Prepare(client));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo started, client.Spawn(spawn_));
    PTYD_ASSIGN_OR_RETURN(Stream stream, client.Watch(started.id, Watching(client)));
    if (spawn_.pipes) {
      const auto end = RunPiped(client, stream, {.keep_output_open = globals.json});
      return Conclude(client, stream.session(), end, globals.json);
    }
    Viewer viewer =
        Viewer::FromReplay(client, std::move(stream), {.terminal = !spawn_.piped_output});
    const absl::StatusOr<AttachEnd> end = RunAttached(client, viewer, attach);
    if (end.ok() && end->cause == AttachEnd::Cause::kDetached) {
      PTYD_RETURN_IF_ERROR(client.DropLease(started.id, lease_));
      Warn(end->farewell);
      ReportSandbox(client, started);
      return end->ExitStatus(0);
    }
    return Conclude(client, viewer.session(), end, globals.json);
  }

 private:
  absl::StatusOr<int> Conclude(Client& client, const SessionInfo& session,
                               const absl::StatusOr<AttachEnd>& end, bool json) const {
    // Before the removal, which takes a sandbox that was made for this session with it. However
    // the session is ended, the person must hear what it left behind.
    if (!session.sandbox_id.empty() &&
        client.With({.timeout = kStopPatience}).Stop(session.id).ok())
      ReportSandbox(client, session);
    client.With({.timeout = kRemovalPatience})
        .Remove(session.id, {.background = true})
        .IgnoreError();
    PTYD_RETURN_IF_ERROR(end.status());
    if (spawn_.record) WarnIfRecordingIsCut(client, session.id);
    if (end->cause == AttachEnd::Cause::kSignal) DieBy(end->signal);
    return Finish(session, *end, json);
  }

  absl::StatusOr<AttachOptions> Prepare(const Client& client) {
    const bool size_given = spawn_.size != TerminalSize{};
    DefaultToOwnSize(spawn_);
    lease_ = client.NewLease();
    lease_.lossless = true;
    spawn_.lease = lease_;
    spawn_.follow_ssh_agent = isatty(STDIN_FILENO) != 0 && HasSshAgent(client);
    spawn_.piped_input = isatty(STDIN_FILENO) == 0;
    spawn_.piped_output = isatty(STDOUT_FILENO) == 0;
    if ((spawn_.piped_input || spawn_.piped_output) && !spawn_.pipes && !spawn_.clean_env) {
      TurnPagersOff(client.surroundings(), spawn_);
    }
    AttachOptions attach = {.piped_input = spawn_.piped_input,
                            .follow_size = !size_given,
                            .forward_interrupts = true,
                            .from_start = true};
    if (!attach.piped_input) {
      PTYD_ASSIGN_OR_RETURN(attach.detach_keys, ChooseDetachKeys(detach_keys_));
    }
    return attach;
  }

  WatchOptions Watching(const Client& client) const {
    // A terminal can answer queries only if it both sees them and types.
    const WatchOptions watch = {
        .since = 0,
        .viewer = !spawn_.pipes && !spawn_.piped_input && !spawn_.piped_output,
        .lease_token = lease_.token,
        .manual_ack = true};
    return spawn_.piped_input || spawn_.pipes ? watch : ForOwnTerminal(client, watch);
  }

  static absl::StatusOr<int> Finish(const SessionInfo& session, const AttachEnd& end, bool json) {
    if (json) PTYD_RETURN_IF_ERROR(PrintSessionJson(session));
    const bool interrupted = session.outcome && session.outcome->exit_signal() == SIGINT;
    if (end.signal == SIGINT && interrupted) DieBy(SIGINT);
    return end.ExitStatus(ReportEnd(session));
  }

  SpawnOptions spawn_;
  std::optional<DetachKeys> detach_keys_;
  bool no_input_ = false;
  Lease lease_;
};

}  // namespace

std::unique_ptr<Command> MakeSpawnCommand() { return std::make_unique<SpawnCommand>(); }
std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace ptyd::cli
