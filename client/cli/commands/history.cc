#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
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
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  Table table;
  table.AddHeader({"TIME", "USER", "ID", "NAME", "EVENT", "COMMAND"});
  for (const HistoryRecord& record : records) {
    table.AddRow({{FormatTime(record.time)},
                  {FormatUser(record.session.uid, endpoint)},
                  {or_dash(record.session.id)},
                  {or_dash(record.session.name)},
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
        "Only the newest N records");
    options.Details(
        "Spawns, denials, stops and ends from the journal, oldest first, also of "
        "sessions that are gone. It holds no output.");
    options.Example("ptyctl history -n 10", "Show what happened last");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const HistoryResult found, client.SearchHistory({.limit = limit_}));
    const std::vector<HistoryRecord>& records = found.records;
    PTYD_RETURN_IF_ERROR(globals.json ? PrintHistoryJson(records)
                                      : Print(RenderHistory(records, client.endpoint())));
    return 0;
  }

 private:
  absl::Status SetLimit(const std::string& text) {
    PTYD_ASSIGN_OR_RETURN(limit_, ParseCount32(text));
    return limit_ > 0 ? absl::OkStatus() : absl::InvalidArgumentError("it must be at least 1");
  }

  uint32_t limit_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }

}  // namespace ptyd::cli
