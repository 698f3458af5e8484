#include <string>

#include "client/cli/commands.h"
#include "client/cli/json.h"

namespace ptyd::cli {
namespace {

class RenameCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("NAME", name_);
    options.Example("ptyctl rename pty_3fa85f64 build", "Name a session that was given no name");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Rename(session_, name_));
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintSessionJson(session));
    return 0;
  }

 private:
  std::string session_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> MakeRenameCommand() { return std::make_unique<RenameCommand>(); }

}  // namespace ptyd::cli
