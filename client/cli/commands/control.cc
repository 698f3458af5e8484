#include "client/cli/commands.h"
#include "client/cli/json.h"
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
    options.Argument("ID", session_);
    options.Details("It sends TERM, then KILL after 2 s, and returns when no process is left.");
    options.Example("ptyctl stop web && ptyctl read web", "End a server and see its last words");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Stop(session_));
    WarnOfEscapedProcesses(session);
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintSessionJson(session));
    return 0;
  }

 private:
  std::string session_;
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

class RemoveCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", sessions_);
    options.Example("ptyctl rm web build", "Remove two sessions");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    int exit_status = 0;
    for (const std::string& session : sessions_) {
      // To watch another user's session takes a permission that its removal does not.
      const absl::Status removed =
          globals.connect.all_users ? client.Remove(session) : RemoveAndWarn(client, session);
      if (removed.ok()) continue;
      Warn(ToStd((sessions_.size() > 1 ? Annotate(removed, session) : removed).message()));
      exit_status = kExitFailure;
    }
    return exit_status;
  }

 private:
  std::vector<std::string> sessions_;
};

}  // namespace

std::unique_ptr<Command> MakeResizeCommand() { return std::make_unique<ResizeCommand>(); }
std::unique_ptr<Command> MakeSignalCommand() { return std::make_unique<SignalCommand>(); }
std::unique_ptr<Command> MakeStopCommand() { return std::make_unique<StopCommand>(); }
std::unique_ptr<Command> MakeRemoveCommand() { return std::make_unique<RemoveCommand>(); }

}  // namespace ptyd::cli
