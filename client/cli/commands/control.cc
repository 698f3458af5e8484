#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/several.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

class ResizeCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("COLSxROWS", size_);
    options.Example("ptyctl resize build 200x50", "Make room for wide output");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(const TerminalSize size, ParseTerminalSize(size_));
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(client.Resize(session_, size));
    return 0;
  }

 private:
  std::string session_;
  std::string size_;
};

absl::StatusOr<SignalTarget> ParseSignalTarget(std::string_view text) {
  if (text == "main") return SignalTarget::kMain;
  if (text == "all") return SignalTarget::kAll;
  if (text == "foreground") return SignalTarget::kForeground;
  return absl::InvalidArgumentError("must be main, all or foreground");
}

class SignalCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("SIGNAL", signal_);
    options.Value("--to", "WHOM", Parsing(ParseSignalTarget, target_),
                  "main (the default), all, or foreground (INT, QUIT, TSTP)");
    options.Example("ptyctl signal web HUP", "Ask a server to reload");
    options.Example("ptyctl signal --to foreground shell INT", "Interrupt a shell's current job");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(const int number, ParseSignal(signal_));
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(client.Signal(session_, number, target_));
    return 0;
  }

 private:
  std::string session_;
  std::string signal_;
  SignalTarget target_ = SignalTarget::kMain;
};

class StopCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", sessions_);
    options.Details(
        "It sends TERM, then KILL after 2 s, and returns when no process is left. Several are\n"
        "stopped at once.");
    options.Example("ptyctl stop web && ptyctl read web", "End a server and see its last words");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(CheckNoSignalIsMeant(client));
    PTYD_RETURN_IF_ERROR(CheckNoneIsAmbiguous(client, sessions_));
    const std::vector<absl::StatusOr<SessionInfo>> stopped = client.StopAll(sessions_);
    int exit_status = 0;
    for (size_t i = 0; i < stopped.size(); ++i) {
      if (!stopped[i].ok()) {
        exit_status =
            WarnOfFailure(stopped[i].status(), sessions_[i], stopped.size(), client, globals);
        continue;
      }
      WarnOfEscapedProcesses(*stopped[i]);
      if (globals.json) PTYD_RETURN_IF_ERROR(PrintSessionJson(*stopped[i]));
    }
    return exit_status;
  }

 private:
  // `ptyctl kill web HUP` must not end the server that it was to reload.
  absl::Status CheckNoSignalIsMeant(Client& client) const {
    for (const std::string& word : sessions_) {
      if (sessions_.size() == 1 || !ParseSignal(word).ok() || client.Status(word).ok()) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("no session is named ", word,
                       "; to send that signal, use `ptyctl signal ID ", word, "`"));
    }
    return absl::OkStatus();
  }

  std::vector<std::string> sessions_;
};

// The answer to a removal does not say how the session ended, but a stream of it does.
absl::Status RemoveAndWarn(Client& client, const std::string& session) {
  absl::StatusOr<Stream> stream = client.Watch(session, {.no_output = true});
  PTYD_RETURN_IF_ERROR(client.Remove(session));
  if (!stream.ok()) return absl::OkStatus();
  while (!stream->session().outcome && stream->Next(kNoWait).value_or(std::nullopt)) continue;
  WarnOfEscapedProcesses(stream->session());
  return absl::OkStatus();
}

// A session with a lease is its holder's to remove, once that has read the result.
absl::StatusOr<int> RemoveFinished(Client& client, const Globals& globals) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<SessionInfo> all, client.List({.brief_activity = true}));
  int exit_status = 0;
  for (const SessionInfo& session : all) {
    if (!session.outcome || session.leased) continue;
    WarnOfEscapedProcesses(session);
    const absl::Status removed = client.Remove(session.id);
    if (removed.ok() || GetErrorReason(removed) == ErrorReason::kSessionNotFound) continue;
    exit_status = WarnOfFailure(removed, session.id, all.size(), client, globals);
  }
  return exit_status;
}

class RemoveCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", sessions_);
    options.MakeLastOptional();
    options.Flag("--finished", finished_, "All that have exited and have no lease");
    options.Example("ptyctl rm web build", "Remove two sessions");
    options.Example("ptyctl rm --finished", "Tidy up the list");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (finished_ != sessions_.empty()) {
      return absl::InvalidArgumentError(finished_ ? "--finished takes no ID"
                                                  : "ID is missing; give one, or --finished");
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (finished_) return RemoveFinished(client, globals);
    PTYD_RETURN_IF_ERROR(CheckNoneIsAmbiguous(client, sessions_));
    int exit_status = 0;
    for (const std::string& session : sessions_) {
      // To watch another user's session takes a permission that its removal does not.
      const absl::Status removed =
          globals.connect.all_users ? client.Remove(session) : RemoveAndWarn(client, session);
      if (!removed.ok())
        exit_status = WarnOfFailure(removed, session, sessions_.size(), client, globals);
    }
    return exit_status;
  }

 private:
  std::vector<std::string> sessions_;
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeResizeCommand() { return std::make_unique<ResizeCommand>(); }
std::unique_ptr<Command> MakeSignalCommand() { return std::make_unique<SignalCommand>(); }
std::unique_ptr<Command> MakeStopCommand() { return std::make_unique<StopCommand>(); }
std::unique_ptr<Command> MakeRemoveCommand() { return std::make_unique<RemoveCommand>(); }

}  // namespace ptyd::cli
