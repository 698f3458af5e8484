#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/several.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "ptyd/text.h"

namespace ptyd::cli {
namespace {

constexpr int kExitEndedFirst = 1;

class WaitCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", sessions_);
    options.Flag("--any", any_, "Until the first of them ends, and print its id");
    options.Value("--for", "RE", pattern_, "Until clean text matches this RE2 expression");
    options.Value("--screen", "RE", Parsing(NotEmpty, wait_.screen), "Until the screen matches");
    options.Value("--screen-gone", "RE", Parsing(NotEmpty, wait_.screen_gone),
                  "Until the screen no longer matches");
    options.Flag("-i,--ignore-case", wait_.ignore_case, "Let these patterns ignore case");
    options.Value("--idle", "DURATION", wait_.idle, "Until there is no output for this long");
    options.Flag("--input", wait_.input, "Until the program waits for input");
    options.Value("--since", "CURSOR", since_, "Search from this byte, not all that is kept");
    options.Value("--timeout", "DURATION", timeout_, "Give up after this long, with 124");
    options.Details(
        "With no condition, it waits for the end and exits as the command did. Otherwise it exits\n"
        "with 0 at the first that holds, or with 1 if the session ends before. Several IDs take "
        "no\n"
        "condition: it waits for all, and exits as the first of them that failed.");
    options.Example("ptyctl wait build && echo built", "Wait for the end, and exit as it did");
    options.Example("ptyctl wait web --for 'localhost:\\d+' --timeout 30", "Wait for a server");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (pattern_ == "") return absl::InvalidArgumentError("--for: the pattern is empty");
    wait_.pattern = pattern_.value_or("");
    wait_.since = since_.value_or(0);
    wait_.deadline = timeout_ ? After(*timeout_) : kNoDeadline;
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    const bool conditional = pattern_ || wait_.idle || wait_.input || !wait_.screen.empty() ||
                             !wait_.screen_gone.empty();
    if (sessions_.size() > 1 || any_) {
      if (conditional) return absl::InvalidArgumentError("a condition takes one ID, and no --any");
      return AwaitEnds(client, sessions_, any_, wait_.deadline, globals);
    }
    return conditional ? AwaitCondition(client, globals.json) : AwaitEnd(client, globals.json);
  }

 private:
  absl::StatusOr<int> AwaitEnd(Client& client, bool json) const {
    const absl::StatusOr<SessionInfo> session = client.Wait(sessions_[0], wait_.deadline);
    if (GetErrorReason(session.status()) == ErrorReason::kTimedOut) {
      Warn(ToStd(session.status().message()));
      return kExitTimedOut;
    }
    PTYD_RETURN_IF_ERROR(session.status());
    if (json) PTYD_RETURN_IF_ERROR(PrintSessionJson(*session));
    return ReportEnd(*session);
  }

  absl::StatusOr<int> AwaitCondition(Client& client, bool json) const {
    PTYD_ASSIGN_OR_RETURN(const WaitResult result, WaitFor(client, sessions_[0], wait_));
    if (json) PTYD_RETURN_IF_ERROR(PrintWaitJson(result));
    const bool timed_out = result.reason == WaitResult::Reason::kTimeout;
    if (!timed_out && result.reason != WaitResult::Reason::kExit) return 0;
    // The pattern may have been in output that is no longer kept.
    if (pattern_) {
      for (const Gap& gap : result.text.gaps) WarnOfGap(gap);
    }
    Warn(timed_out ? "timed out before the condition held"
                   : "the session ended before the condition held");
    return timed_out ? kExitTimedOut : kExitEndedFirst;
  }

  std::vector<std::string> sessions_;
  bool any_ = false;
  std::optional<std::string> pattern_;
  std::optional<uint64_t> since_;
  std::optional<std::chrono::milliseconds> timeout_;
  WaitOptions wait_;
};

}  // namespace

std::unique_ptr<Command> MakeWaitCommand() { return std::make_unique<WaitCommand>(); }

}  // namespace ptyd::cli
