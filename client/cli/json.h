#pragma once

#include <span>
#include <vector>

#include "base/status.h"
#include "client/json/session.h"
#include "ptyd/client.h"
#include "ptyd/screen.h"
#include "ptyd/text.h"

// What --json prints: one value, on one line of standard output. A session in it has the form that
// client/json/session.h gives it.
namespace ptyd::cli {

using json::Json;
using json::SessionJson;

// All ASCII. Bytes that are not UTF-8 become U+FFFD.
absl::Status PrintJson(const Json& value);
absl::Status PrintSessionJson(const SessionInfo& session);
absl::Status PrintServerJson(const ServerInfo& server, const Endpoint& endpoint,
                             const std::vector<std::string>& problems);
// One array. Each record is a session's object with "event", "timeMs" and perhaps "reason".
absl::Status PrintHistoryJson(std::span<const HistoryRecord> records);
absl::Status PrintWrittenJson(const Written& written);
absl::Status PrintTextJson(const Text& text);
absl::Status PrintWaitJson(const WaitResult& result);
absl::Status PrintScreenJson(const Screen& screen);

// Prints the parts of a text as they come, as the one value that PrintTextJson would make of it
// all.
class TextJsonPrinter {
 public:
  absl::Status Add(const Text& part);
  absl::Status Finish();

 private:
  // All but the lines.
  Text summary_;
  bool has_lines_ = false;
};

// One array. Sessions from over ssh also have "host".
struct HostSessions {
  Endpoint endpoint;
  std::vector<SessionInfo> sessions;
};
absl::Status PrintListJson(std::span<const HostSessions> hosts);

}  // namespace ptyd::cli
