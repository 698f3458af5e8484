#include <limits>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/session_cells.h"
#include "client/command_line/password_agent.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

Table::Cell ReportedCell(const ShellCommand& command) {
  if (!command.end) return {"reported: status unknown", Color::kYellow};
  const auto time = std::chrono::ceil<std::chrono::milliseconds>(command.end->duration);
  return {"reported: exit " + std::to_string(command.end->exit_code) + ", " + FormatDuration(time),
          command.end->exit_code == 0 ? Color::kNone : Color::kRed};
}

std::string Described(const std::string& command, const std::string& description) {
  return description.empty() ? command : command + "  # " + description;
}

std::string ReportedDetail(const ShellCommand& command) {
  std::string text = Described(command.text + (command.text_cut ? " …" : ""), command.description);
  if (command.omitted_before == 0) return text;
  return "(after " + std::to_string(command.omitted_before) + " that were left out) " + text;
}

Table::Cell HistoryEventCell(const HistoryRecord& record) {
  if (record.command) return ReportedCell(*record.command);
  const SessionInfo& session = record.session;
  if (session.outcome) {
    const char* escape = session.processes_escaped ? ", processes left its unit" : "";
    return {FormatOutcome(*session.outcome) + escape, ColorOf(session)};
  }
  if (record.kind == HistoryRecord::Kind::kDenial) return {"denied", Color::kRed};
  return {record.kind == HistoryRecord::Kind::kStop ? "stopping" : "started", Color::kDim};
}

std::string HistoryDetail(const HistoryRecord& record) {
  if (record.command) return ReportedDetail(*record.command);
  std::string command = PrintableCommand(record.session.argv);
  if (record.session.argv_cut) command += " …";
  if (record.kind == HistoryRecord::Kind::kSpawn)
    command = Described(command, record.session.description);
  if (record.reason.empty()) return command;
  return command.empty() ? record.reason : command + ": " + record.reason;
}

std::string RenderHistory(std::span<const HistoryRecord> records, const Endpoint& endpoint) {
  Table table;
  table.AddHeader({"TIME", "USER", "ID", "NAME", "EVENT", "COMMAND"});
  for (const HistoryRecord& record : records) {
    table.AddRow({{FormatTime(record.time)},
                  {FormatUser(record.session.uid, endpoint)},
                  {OrDash(record.session.id)},
                  {OrDash(record.session.name)},
                  HistoryEventCell(record),
                  {HistoryDetail(record)}});
  }
  return table.Render();
}

class HistoryCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Value(
        "-n,--limit", "N", [this](const std::string& text) { return SetLimit(text); },
        "Only the newest N; by default 200, or all with --since");
    options.Value("-S,--since", "TIME", Parsing(ParseTimestamp, query_.since),
                  "From then on, such as yesterday, -2h or 2026-01-31");
    options.Value("-U,--until", "TIME", Parsing(ParseTimestamp, query_.until), "Before then");
    options.Value("--session", "ID", Parsing(NotEmpty, query_.session),
                  "Only this session, or all that had this name");
    options.Value("--uid", "USER", user_, "Only this user, by number or name");
    options.Flag("--denied", query_.denials_only, "Only denials");
    options.Details(
        "Spawns, denials, stops, ends and exec's commands from the journal, oldest first, also of "
        "sessions that are gone. It holds no output.\n"
        "Another user's take root or polkit's consent.");
    options.Example("ptyctl history -n 10", "Show what happened last");
    options.Example("sudo ptyctl history --uid alice --since yesterday --until today",
                    "Show what she ran yesterday");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(SettleQuery(globals.connect));
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const HistoryResult found, client.SearchHistory(query_));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintHistoryJson(found.records)
                                      : Print(RenderHistory(found.records, client.endpoint())));
    const bool filtered =
        query_.until || query_.uid || query_.denials_only || !query_.session.empty();
    if (found.more && filtered && !limit_)
      Warn(absl::StrCat("these are the newest ", query_.limit, "; --since or --limit gives more"));
    if (found.records.empty() && query_.session.starts_with("pty_") && !IsWholeId(query_.session))
      Warn("a session that is gone is found only by its whole id");
    return 0;
  }

 private:
  absl::Status SetLimit(const std::string& text) {
    PTYD_ASSIGN_OR_RETURN(limit_, ParseCount32(text));
    return *limit_ > 0 ? absl::OkStatus() : absl::InvalidArgumentError("it must be at least 1");
  }

  absl::Status SettleQuery(const ConnectOptions& connect) {
    if (query_.since && query_.until && *query_.since > *query_.until) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--since ", FormatTime(*query_.since), " is after --until ", FormatTime(*query_.until)));
    }
    if (query_.since) query_.limit = std::numeric_limits<uint32_t>::max();
    query_.limit = limit_.value_or(query_.limit);
    if (!user_) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(query_.uid, TakeUidOption(*user_, connect));
    return absl::OkStatus();
  }

  HistoryQuery query_;
  std::optional<uint32_t> limit_;
  std::optional<std::string> user_;
};

}  // namespace

std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }

}  // namespace ptyd::cli
