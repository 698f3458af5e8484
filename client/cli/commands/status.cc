#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// Each of these describes one part of a session, or is empty if there is nothing to say.

std::string DescribeState(const SessionInfo& session) {
  const std::string state(StateName(session.state));
  if (!session.outcome) return session.frozen ? state + ", frozen" : state;
  const Outcome& outcome = *session.outcome;
  std::string text = absl::StrCat(state, ": ", ToAbsl(ResultName(outcome.result)));
  if (const auto code = outcome.exit_code()) absl::StrAppend(&text, " (exit code ", *code, ")");
  if (const auto signal = outcome.exit_signal()) text += " (" + SignalName(*signal) + ")";
  return outcome.sandbox_ended ? text + ", when its sandbox ended" : text;
}

std::string DescribeStopper(const std::optional<Stopper>& stopper, const Endpoint& endpoint) {
  if (!stopper) return "";
  switch (stopper->kind) {
    case Stopper::Kind::kUser:
      return absl::StrCat(FormatUser(stopper->uid, endpoint), " (uid ", stopper->uid, ")");
    case Stopper::Kind::kLease:
      return "its lease, whose holder went away";
    case Stopper::Kind::kRecording:
      return "ptyd, which could not write the required recording";
    case Stopper::Kind::kSandbox:
      return "ptyd, because its sandbox was ending";
    case Stopper::Kind::kManager:
      break;
  }
  return "systemd";
}

std::string DescribeEscape(const SessionInfo& session) {
  return session.processes_escaped ? "processes that left its unit were still running at the end"
                                   : "";
}

std::string DescribeActivity(const std::optional<Activity>& activity) {
  if (!activity || activity->foreground_pid == 0) return "";
  std::string text =
      absl::StrCat(activity->foreground_program, " (pid ", activity->foreground_pid, ")");
  if (activity->busy) text += ", busy";
  if (activity->password_prompt) return text + ", at a password prompt";
  return activity->waiting_for_input == Activity::Waiting::kYes ? text + ", waiting for input"
                                                                : text;
}

std::string DescribeEnd(const SessionInfo& session) {
  if (!session.ended_at) return "";
  const WallTime start =
      std::min(session.started_at.value_or(*session.ended_at), *session.ended_at);
  return FormatTime(*session.ended_at) + ", after " + FormatDuration(*session.ended_at - start);
}

std::string DescribeLimits(const Limits& limits) {
  std::vector<std::string> parts;
  if (limits.timeout.count() != 0) parts.push_back("timeout " + FormatDuration(limits.timeout));
  if (limits.memory_bytes != 0) parts.push_back("memory " + FormatBytes(limits.memory_bytes));
  if (limits.tasks != 0) parts.push_back(absl::StrCat(limits.tasks, " tasks"));
  if (limits.cpu_percent != 0) parts.push_back(absl::StrCat(limits.cpu_percent, "% CPU"));
  return absl::StrJoin(parts, ", ");
}

std::string DescribeTerminal(const SessionInfo& session) {
  if (session.pipes) return session.input_ended ? "none: pipes, input ended" : "none: pipes";
  std::string text = absl::StrCat(session.size.cols, "x", session.size.rows);
  if (session.viewers > 0) absl::StrAppend(&text, ", ", session.viewers, " attached");
  return text;
}

std::string DescribeOutput(const SessionInfo& session) {
  std::string text = absl::StrCat(session.cursor, " bytes");
  if (session.first_cursor > 0) absl::StrAppend(&text, ", kept from ", session.first_cursor);
  return session.recorded ? text + ", recorded" : text;
}

std::string DescribeUser(const SessionInfo& session, const Endpoint& endpoint) {
  std::string user = FormatUser(session.uid, endpoint);
  if (session.run_as_uid == session.uid) return user;
  return user + ", running as " + FormatUser(session.run_as_uid, endpoint);
}

std::string RenderStatus(const SessionInfo& session, const Endpoint& endpoint) {
  const Usage& usage = session.usage;
  const std::pair<const char*, Table::Cell> rows[] = {
      {"ID:", {session.id}},
      {"Name:", {session.name}},
      {"Title:", {session.title}},
      {"State:", {DescribeState(session), ColorOf(session)}},
      {"Stopped by:", {DescribeStopper(session.stopper, endpoint)}},
      {"Left behind:", {DescribeEscape(session), Color::kYellow}},
      {"Command:", {PrintableCommand(session.argv) + (session.argv_cut ? " …" : "")}},
      {"Directory:", {session.cwd}},
      {"Unit:", {session.unit_name}},
      {"User:", {DescribeUser(session, endpoint)}},
      {"Owner:", {session.owner}},
      {"Profile:", {session.profile}},
      {"Sandbox:", {session.sandbox}},
      {"Limits:", {DescribeLimits(session.limits)}},
      {"PID:", {session.pid != 0 ? std::to_string(session.pid) : ""}},
      {"Foreground:", {DescribeActivity(session.activity)}},
      {"Started:", {session.started_at ? FormatTime(*session.started_at) : ""}},
      {"Ended:", {DescribeEnd(session)}},
      {"CPU time:", {usage.cpu ? FormatDuration(*usage.cpu) : ""}},
      {"Memory:", {usage.memory_bytes ? FormatBytes(*usage.memory_bytes) : ""}},
      {"Peak memory:", {usage.peak_memory_bytes ? FormatBytes(*usage.peak_memory_bytes) : ""}},
      {"Terminal:", {DescribeTerminal(session)}},
      {"Output:", {DescribeOutput(session)}},
      {"Recording cut:", {session.recording_error, Color::kYellow}},
  };
  Table table;
  table.KeepWhole();
  for (const auto& [label, cell] : rows) {
    if (!cell.text.empty()) table.AddRow({{label, Color::kBold}, cell});
  }
  for (const ViewerInfo& viewer : session.attached) {
    table.AddRow({{"Attached:", Color::kBold},
                  {FormatViewer(viewer, endpoint) + ", since " + FormatTime(viewer.since)}});
  }
  return table.Render();
}

class StatusCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("ID", session_);
    options.Example("ptyctl --json status build | jq -r .result", "See how a build ended");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client.Status(session_));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintSessionJson(session)
                                      : Print(RenderStatus(session, client.endpoint())));
    return 0;
  }

 private:
  std::string session_;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace ptyd::cli
