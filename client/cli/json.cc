#include "client/cli/json.h"

#include <nlohmann/json.hpp>

#include "client/command_line/print.h"
#include "client/json/dialects.h"

namespace ptyd::cli {

absl::Status PrintJson(const Json& value) {
  // ASCII only, so that no C1 control can reach a terminal.
  return Print(value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n");
}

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
  Json list = Json::array();
  for (const auto& [endpoint, sessions] : hosts) {
    for (const SessionInfo& session : sessions) {
      Json& json = list.emplace_back(SessionJson(session));
      if (!endpoint.host.empty()) json["host"] = endpoint.host;
    }
  }
  return PrintJson(list);
}

}  // namespace ptyd::cli
