#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/print.h"

namespace ptyd::cli {
namespace {

class WaitCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Value("--timeout", "DURATION", timeout_, "Give up after this long, with 124");
    options.Example("ptyctl wait build && echo built", "Wait for the end, and exit as it did");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    const Deadline deadline = timeout_ ? After(*timeout_) : kNoDeadline;
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    const absl::StatusOr<SessionInfo> session = client.Wait(session_, deadline);
    if (GetErrorReason(session.status()) == ErrorReason::kTimedOut) {
      Warn(ToStd(session.status().message()));
      return kExitTimedOut;
    }
    PTYD_RETURN_IF_ERROR(session.status());
    if (globals.json) PTYD_RETURN_IF_ERROR(PrintSessionJson(*session));
    return ReportEnd(*session);
  }

 private:
  std::string session_;
  std::optional<std::chrono::milliseconds> timeout_;
};

}  // namespace

std::unique_ptr<Command> MakeWaitCommand() { return std::make_unique<WaitCommand>(); }

}  // namespace ptyd::cli
