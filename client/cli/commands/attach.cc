#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "client/cli/attach/attached.h"
#include "client/cli/attach/choice.h"
#include "client/cli/attach/loop_probe.h"
#include "client/cli/commands.h"
#include "client/cli/sandbox/report.h"
#include "client/cli/signals.h"
#include "client/cli/spawn_options.h"
#include "client/command_line/print.h"
#include "client/command_line/tty.h"
#include "client/command_line/values.h"
#include "ptyd/viewer.h"

namespace ptyd::cli {
namespace {

constexpr uint64_t kDefaultScrollback = 10'000;

std::string ShellOf(const Surroundings& surroundings) {
  constexpr std::string_view kPrefix = "SHELL=";
  for (const std::string& entry : surroundings.env) {
    if (entry.starts_with(kPrefix) && entry != kPrefix) return entry.substr(kPrefix.size());
  }
  return "/bin/sh";
}

class AttachCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("COMMAND", spawn_.argv);
    options.MakeLastOptional();
    options.Flag("-r,--read-only", read_only_, "Only watch");
    options.Flag("-d,--detach-others", detach_others_, "Detach the session's other terminals");
    DeclareDetachKeys(options, detach_keys_);
    options.Value("--scrollback", "N", scrollback_, "Bring so many lines of it; by default 10000");
    options.Flag("-c,--create", create_, "If no live session is named ID, start one, and:");
    DeclareCreation(options);
    options.Details(
        "With no ID, it joins the only live session, or asks which. C-] then d detaches; C-] "
        "twice\n"
        "sends one. Whoever typed last sets the size. If the session ends, it exits as the "
        "command\n"
        "did. --create starts the COMMAND that follows --, or else your shell.");
    options.Example("ptyctl attach --create work", "Get back to a shell that outlives logins");
    options.Example("ptyctl attach --create notes --cwd ~/notes -- vim todo", "Or to an editor");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(CheckArguments());
    PTYD_ASSIGN_OR_RETURN(const DetachKeys keys, ChooseDetachKeys(detach_keys_));
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
      return absl::FailedPreconditionError(
          "attach needs a terminal; without one, use `ptyctl read --follow` and `ptyctl write`");
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session,
                          session_ ? Find(client, *session_) : ChooseSession(client));
    PTYD_RETURN_IF_ERROR(RefuseEvidentLoop(client, session));
    if (detach_others_) PTYD_RETURN_IF_ERROR(client.Detach(session.id).status());
    return Attach(client, session, keys);
  }

 private:
  // The options of `spawn`. Each notes that it was given, since without --create it would do
  // nothing.
  void DeclareCreation(Options& options) {
    Options creation;
    DeclareSessionOptions(creation, spawn_);
    creation.Value("--timeout", "DURATION", Parsing(ParseDuration, spawn_.limits.timeout),
                   "End it after this long");
    for (const Options::Option& option : creation.all()) {
      const auto set = [this, option](const std::string& value) {
        creation_option_ = "--" + option.name;
        return option.set(value);
      };
      options.Value("--" + option.name, option.value, set, option.help);
    }
  }

  absl::Status CheckArguments() const {
    if (create_ && session_.value_or("").empty()) {
      return absl::InvalidArgumentError("--create needs a name for the session");
    }
    if (create_ || (creation_option_.empty() && spawn_.argv.empty())) return absl::OkStatus();
    return absl::InvalidArgumentError((spawn_.argv.empty() ? creation_option_ : "a command") +
                                      " is for a new session, and so needs --create");
  }

  absl::StatusOr<SessionInfo> Find(Client& client, const std::string& name) const {
    absl::StatusOr<SessionInfo> session = client.StatusForReading(name);
    const bool missing = session.ok()
                             ? session->outcome && session->name == name
                             : GetErrorReason(session.status()) == ErrorReason::kSessionNotFound;
    if (!create_ || !missing) return session;
    session = client.Spawn(NewSession(client, name));
    const bool lost_race = GetErrorReason(session.status()) == ErrorReason::kNameTaken;
    return lost_race ? client.Status(name) : session;
  }

  SpawnOptions NewSession(const Client& client, const std::string& name) const {
    SpawnOptions spawn = spawn_;
    spawn.name = name;
    spawn.follow_ssh_agent = true;
    if (spawn.argv.empty()) spawn.argv = {ShellOf(client.surroundings()), "-l"};
    DefaultToOwnSize(spawn);
    return spawn;
  }

  absl::StatusOr<int> Attach(Client& client, const SessionInfo& session,
                             const DetachKeys& keys) const {
    const WatchOptions watch =
        ForOwnTerminal(client, {.viewer = true, .read_only = read_only_, .manual_ack = true});
    const uint64_t lines =
        std::min<uint64_t>(scrollback_.value_or(kDefaultScrollback), kAllScrollback);
    const ViewerOptions terminal = {.size = OwnTerminalSize(),
                                    .pixels = OwnTerminalPixels(),
                                    .scrollback_lines = static_cast<uint32_t>(lines)};
    PTYD_ASSIGN_OR_RETURN(Viewer viewer, Viewer::FromRedraw(client, session, watch, terminal));
    const AttachOptions attach = {
        .follow_size = true, .read_only = read_only_, .detach_keys = keys};
    PTYD_ASSIGN_OR_RETURN(const AttachEnd end, RunAttached(client, viewer, attach));
    if (end.cause == AttachEnd::Cause::kSignal) {
      // The end of its stream gives the session its earlier ssh agent back.
      { const Viewer leaving = std::move(viewer); }
      DieBy(end.signal);
    }
    ReportSandbox(client, session);
    if (end.cause == AttachEnd::Cause::kExited) return end.ExitStatus(ReportEnd(viewer.session()));
    Warn(end.farewell);
    return end.ExitStatus(0);
  }

  std::optional<std::string> session_;
  bool read_only_ = false;
  bool detach_others_ = false;
  std::optional<DetachKeys> detach_keys_;
  std::optional<uint64_t> scrollback_;
  bool create_ = false;
  SpawnOptions spawn_;
  // The last of those that were given.
  std::string creation_option_;
};

}  // namespace

std::unique_ptr<Command> MakeAttachCommand() { return std::make_unique<AttachCommand>(); }

}  // namespace ptyd::cli
