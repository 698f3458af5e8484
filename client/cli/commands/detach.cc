#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "client/cli/attach/loop_probe.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

class DetachCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Details("The session goes on. Inside a session, ID can be left out for that one.");
    options.Example("ptyctl detach work", "Let go of a terminal that you left somewhere else");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    const std::string id = session_.value_or(OwnSessionId());
    if (id.empty()) return absl::InvalidArgumentError("ID is missing, and this is no session");
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Detach(id));
    if (session.viewers > 0) {
      Warn(absl::StrCat(session.viewers, " still attached: a browser or an older ptyctl stays"));
    }
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintSessionJson(session));
    return 0;
  }

 private:
  std::optional<std::string> session_;
};

}  // namespace

std::unique_ptr<Command> MakeDetachCommand() { return std::make_unique<DetachCommand>(); }

}  // namespace ptyd::cli
