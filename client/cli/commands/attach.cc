#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "client/cli/attach/attached.h"
#include "client/cli/attach/place.h"
#include "client/cli/commands.h"
#include "client/cli/sandbox/report.h"
#include "client/cli/signals.h"
#include "client/command_line/print.h"
#include "client/command_line/tty.h"
#include "ptyd/viewer.h"

namespace ptyd::cli {
namespace {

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
    options.Flag("-r,--read-only", read_only_, "Only watch");
    options.Flag("-c,--create", create_, "Start a shell named ID if no live session is");
    options.Value("--scrollback", "N", scrollback_, "Bring only the last N lines of scrollback");
    options.Details(
        "C-] then d detaches; C-] twice sends one. Whoever typed last sets the size. If the\n"
        "session ends, it exits as the command did.");
    options.Example("ptyctl attach --create work", "Get back to a shell that outlives logins");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
      return absl::FailedPreconditionError(
          "attach needs a terminal; without one, use `ptyctl read --follow` and `ptyctl write`");
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, Find(client));
    // Its output would be fed back to it for ever.
    if (client.endpoint().host.empty() && !session.outcome && session.pid == getsid(0)) {
      return absl::FailedPreconditionError("a session cannot be attached from inside itself");
    }
    return Attach(client, session);
  }

 private:
  absl::StatusOr<SessionInfo> Find(Client& client) const {
    absl::StatusOr<SessionInfo> session = client.StatusForReading(session_);
    const bool missing = session.ok()
                             ? session->outcome && session->name == session_
                             : GetErrorReason(session.status()) == ErrorReason::kSessionNotFound;
    if (!create_ || !missing) return session;
    session = client.Spawn({.argv = {ShellOf(client.surroundings()), "-l"},
                            .size = OwnTerminalSize().value_or(TerminalSize{}),
                            .name = session_,
                            .pixels = OwnTerminalPixels(),
                            .follow_ssh_agent = true});
    const bool lost_race = GetErrorReason(session.status()) == ErrorReason::kNameTaken;
    return lost_race ? client.Status(session_) : session;
  }

  absl::StatusOr<int> Attach(Client& client, const SessionInfo& session) const {
    const WatchOptions watch = {.viewer = true,
                                .read_only = read_only_,
                                .manual_ack = true,
                                .place = OwnPlace(client.endpoint())};
    const uint64_t lines = std::min<uint64_t>(scrollback_.value_or(kAllScrollback), kAllScrollback);
    const ViewerOptions terminal = {.size = OwnTerminalSize(),
                                    .pixels = OwnTerminalPixels(),
                                    .scrollback_lines = static_cast<uint32_t>(lines)};
    PTYD_ASSIGN_OR_RETURN(Viewer viewer, Viewer::FromRedraw(client, session, watch, terminal));
    const AttachOptions attach = {.follow_size = true, .read_only = read_only_};
    PTYD_ASSIGN_OR_RETURN(const AttachEnd end, RunAttached(client, viewer, attach));
    if (end.cause == AttachEnd::Cause::kSignal) {
      // The end of its stream gives the session its earlier ssh agent back.
      { const Viewer leaving = std::move(viewer); }
      DieBy(end.signal);
    }
    ReportSandbox(client, session);
    if (end.cause == AttachEnd::Cause::kExited) return end.ExitStatus(ReportEnd(viewer.session()));
    Warn("detached from " + session.id);
    return end.ExitStatus(0);
  }

  std::string session_;
  bool read_only_ = false;
  bool create_ = false;
  std::optional<uint64_t> scrollback_;
};

}  // namespace

std::unique_ptr<Command> MakeAttachCommand() { return std::make_unique<AttachCommand>(); }

}  // namespace ptyd::cli
