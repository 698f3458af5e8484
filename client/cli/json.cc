#include "client/cli/json.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "client/command_line/print.h"
#include "client/json/dialects.h"

namespace ptyd::cli {
namespace {

constexpr std::string_view kTextJsonStart = R"({"lines":[)";

// ASCII only, so that no C1 control can reach a terminal.
std::string AsciiJson(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

Json LineJson(const Line& line) { return {{"number", line.number}, {"text", line.text}}; }

Json TextJson(const Text& text) {
  Json lines = Json::array();
  for (const Line& line : text.lines) lines.push_back(LineJson(line));
  Json gaps = Json::array();
  for (const Gap& gap : text.gaps) {
    gaps.push_back({{"from", gap.from}, {"to", gap.to}, {"unknownSize", gap.unknown_size}});
  }
  return {{"lines", std::move(lines)},    {"omittedLines", text.omitted_lines},
          {"firstLine", text.first_line}, {"totalLines", text.total_lines},
          {"gaps", std::move(gaps)},      {"cursor", text.cursor},
          {"exited", text.exited}};
}

}  // namespace

absl::Status PrintJson(const Json& value) { return Print(AsciiJson(value) + "\n"); }

absl::Status PrintSessionJson(const SessionInfo& session) {
  return PrintJson(SessionJson(session));
}

absl::Status PrintServerJson(const ServerInfo& server, const Endpoint& endpoint,
                             const std::vector<std::string>& problems) {
  Json json;
  json["version"] = server.version;
  json["mode"] = ModeName(server.mode);
  json["manager"] = server.manager;
  if (!endpoint.host.empty()) json["host"] = endpoint.host;
  if (!endpoint.socket_path.empty()) json["socket"] = endpoint.socket_path;
  if (!server.sandbox_id.empty()) json["sandboxId"] = server.sandbox_id;
  json["policy"] = server.policy_path;
  json["uid"] = server.uid;
  json["features"] = server.features;
  json["missing"] = server.missing;
  json["problems"] = problems;
  return PrintJson(json);
}

absl::Status PrintHistoryJson(std::span<const HistoryRecord> records) {
  Json list = Json::array();
  for (const HistoryRecord& record : records) list.push_back(json::HistoryJson(record));
  return PrintJson(list);
}

absl::Status PrintWrittenJson(const Written& written) {
  Json json;
  json["startCursor"] = written.start_cursor;
  json["cursor"] = written.cursor;
  return PrintJson(json);
}

absl::Status PrintListJson(std::span<const HostSessions> hosts) {
  // One object at a time, so that a long list reuses the same little memory.
  std::string text;
  for (const auto& [endpoint, sessions] : hosts) {
    for (const SessionInfo& session : sessions) {
      Json json = SessionJson(session);
      if (!endpoint.host.empty()) json["host"] = endpoint.host;
      text.append(text.empty() ? "" : ",").append(AsciiJson(json));
    }
  }
  return Print("[" + text + "]\n");
}

absl::Status PrintTextJson(const Text& text) { return PrintJson(TextJson(text)); }

absl::Status TextJsonPrinter::Add(const Text& part) {
  summary_.gaps.insert(summary_.gaps.end(), part.gaps.begin(), part.gaps.end());
  summary_.first_line = part.first_line;
  summary_.total_lines = part.total_lines;
  summary_.cursor = part.cursor;
  summary_.exited = part.exited;
  std::string out;
  for (const Line& line : part.lines) {
    out.append(std::exchange(has_lines_, true) ? "," : kTextJsonStart);
    out.append(AsciiJson(LineJson(line)));
  }
  return Print(out);
}

absl::Status TextJsonPrinter::Finish() {
  return Print(AsciiJson(TextJson(summary_)).substr(has_lines_ ? kTextJsonStart.size() : 0) + "\n");
}

absl::Status PrintWaitJson(const WaitResult& result) {
  Json json = {{"reason", ReasonName(result.reason)}};
  if (result.reason == WaitResult::Reason::kPattern ||
      result.reason == WaitResult::Reason::kScreen) {
    json["match"] = result.match;
  }
  json.update(TextJson(result.text));
  json["session"] = SessionJson(result.session);
  return PrintJson(json);
}

absl::Status PrintScreenJson(const Screen& screen) {
  const Json cursor = {
      {"row", screen.cursor_row}, {"col", screen.cursor_col}, {"visible", screen.cursor_visible}};
  return PrintJson({{"cols", screen.size.cols},
                    {"rows", screen.size.rows},
                    {"cursor", cursor},
                    {"title", screen.title},
                    {"alternateScreen", screen.alternate},
                    {"approximate", screen.approximate},
                    {"outputCursor", screen.cursor},
                    {"lines", screen.lines}});
}

}  // namespace ptyd::cli
