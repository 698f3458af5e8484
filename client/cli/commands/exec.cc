#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/signals.h"
#include "client/cli/spawn_options.h"
#include "client/cli/ssh_agent.h"
#include "client/command_line/print.h"
#include "proto/features.h"
#include "ptyd/shell.h"

namespace ptyd::cli {
namespace {

// Only so that a signal handler can reach it.
std::optional<Canceller> exec_interrupt;

absl::Status CancelOnInterrupt(Client& client) {
  PTYD_ASSIGN_OR_RETURN(exec_interrupt, Canceller::Create());
  client.set_canceller(exec_interrupt);
  const auto before = std::signal(SIGINT, [](int /*number*/) { exec_interrupt->Cancel(); });
  if (before == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  return absl::OkStatus();
}

absl::Status PrintExecJson(const ExecResult& result) {
  Json gaps = Json::array();
  for (const Gap& gap : result.text.gaps) {
    gaps.push_back({{"from", gap.from}, {"to", gap.to}, {"unknownSize", gap.unknown_size}});
  }
  Json json = {
      {"reason", ReasonName(result.reason)},
      {"exitCode", result.exit_code ? Json(*result.exit_code) : Json()},
      {"output", result.Output()},
      {"cwd", result.cwd.empty() ? Json() : Json(result.cwd)},
      {"durationMs", std::chrono::floor<std::chrono::milliseconds>(result.duration).count()},
      {"id", result.session.id},
      {"startCursor", result.start_cursor},
      {"cursor", result.text.cursor},
      {"omittedLines", result.text.omitted_lines},
      {"gaps", std::move(gaps)}};
  if (!result.detail.empty()) json["detail"] = result.detail;
  return PrintJson(json);
}

bool IsLeftRunning(const ExecResult& result) {
  using enum ExecResult::Reason;
  return result.reason == kRunning || result.reason == kInput || result.reason == kPassword;
}

int ExitStatusOf(const ExecResult& result) {
  if (result.exit_code) return *result.exit_code;
  if (IsLeftRunning(result)) return kExitTimedOut;
  return result.session.outcome ? ExitStatus(*result.session.outcome) : kExitFailure;
}

class ExecCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Argument("LINE", line_);
    options.Value("--timeout", "DURATION", timeout_, "Leave it running after this long, with 124");
    options.Flag("--attended", attended_,
                 "Keep waiting if it asks for input: a person will answer");
    options.Value("--description", "TEXT", exec_.description, "What it is for, for the history");
    options.Flag("--resume", resume_, "In place of LINE: go on waiting for the last one");
    options.Value("--since", "CURSOR", since_, "With --resume: print only from this byte on");
    options.Flag("--create", create_, "Start bash under the name ID if need be, with these:");
    DeclareSessionOptions(options, spawn_);
    options.Details(
        "LINE runs exactly as written in the session's bash or zsh; - reads it from standard "
        "input.\n"
        "It prints LINE's output as clean text, and exits with its status. A command that asks "
        "for\n"
        "input is left running, with 124. Ctrl-C interrupts it.");
    options.Example("ptyctl exec --create work 'cd src && make'",
                    "Run a command in a lasting shell");
    options.Example("ptyctl exec --resume work", "Wait for one that was left running");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(Prepare(globals.json));
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    // Exec would refuse too, but only once the shell had been made.
    if (create_ && client.server().Has(feature::kShellCommands))
      PTYD_RETURN_IF_ERROR(CreateIfAbsent(client));
    PTYD_RETURN_IF_ERROR(CancelOnInterrupt(client));
    exec_.deadline = timeout_ ? After(*timeout_) : kNoDeadline;
    const absl::StatusOr<ExecResult> result =
        resume_ ? ResumeExec(client, session_, exec_) : Exec(client, session_, *line_, exec_);
    if (GetErrorReason(result.status()) == ErrorReason::kCancelled) DieBy(SIGINT);
    PTYD_RETURN_IF_ERROR(result.status());
    if (globals.json) {
      PTYD_RETURN_IF_ERROR(PrintExecJson(*result));
    } else {
      Explain(*result);
    }
    return ExitStatusOf(*result);
  }

 private:
  absl::Status Prepare(bool json) {
    if (resume_ == line_.has_value())
      return absl::InvalidArgumentError("give either a LINE to run, or --resume");
    if (resume_ ? create_ : since_.has_value())
      return absl::InvalidArgumentError("--since goes with --resume, and --create with a LINE");
    if (line_ == "-") {
      absl::StatusOr<std::string> input = ReadAll(STDIN_FILENO, kMaxExecBytes);
      PTYD_RETURN_IF_ERROR(Annotate(input.status(), "standard input"));
      line_ = *std::move(input);
    }
    exec_.since = since_.value_or(0);
    exec_.return_for_input = !attended_;
    exec_.interrupt_on_cancel = true;
    if (json) return absl::OkStatus();
    exec_.sink = Print;
    exec_.live_sink = isatty(STDOUT_FILENO) == 1;
    exec_.max_text_bytes = 0;
    return absl::OkStatus();
  }

  absl::Status CreateIfAbsent(Client& client) {
    const absl::StatusOr<SessionInfo> found = client.Status(session_);
    if (found.ok() ? !found->outcome
                   : GetErrorReason(found.status()) != ErrorReason::kSessionNotFound)
      return found.status();
    spawn_.argv = {"bash"};
    spawn_.name = session_;
    spawn_.follow_ssh_agent = isatty(STDIN_FILENO) != 0 || HasSshAgent(client);
    DefaultToOwnSize(spawn_);
    const absl::Status spawned = client.Spawn(spawn_).status();
    // Another caller has just made it.
    return GetErrorReason(spawned) == ErrorReason::kNameTaken ? absl::OkStatus() : spawned;
  }

  void Explain(const ExecResult& result) const {
    if (result.detail.empty() && result.text.gaps.empty()) return;
    if (result.open_line) WriteAll(STDERR_FILENO, "\n").IgnoreError();
    const std::vector<Gap>& gaps = result.text.gaps;
    if (!gaps.empty()) WarnOfGap(gaps.front());
    if (gaps.size() > 1) Warn(absl::StrCat("and ", gaps.size() - 1, " more gaps after that one"));
    if (IsLeftRunning(result)) {
      Warn(absl::StrCat(result.detail, "; to go on waiting: ptyctl exec --resume --since ",
                        result.text.cursor, " ", PrintableCommand({&session_, 1})));
    } else if (!result.detail.empty()) {
      Warn(result.detail);
    }
  }

  std::string session_;
  std::optional<std::string> line_;
  std::optional<std::chrono::milliseconds> timeout_;
  std::optional<uint64_t> since_;
  bool attended_ = false;
  bool resume_ = false;
  bool create_ = false;
  ExecOptions exec_;
  SpawnOptions spawn_;
};

}  // namespace

std::unique_ptr<Command> MakeExecCommand() { return std::make_unique<ExecCommand>(); }

}  // namespace ptyd::cli
