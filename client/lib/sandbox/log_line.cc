#include "client/lib/sandbox/log_line.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace ptyd::client {
namespace {

constexpr std::string_view kVerdicts[] = {"allowed", "closed",   "denied",   "failed",
                                          "waiting", "approved", "rejected", "published"};

enum LogField : size_t { kLogTime, kVerdict, kHost, kPort, kRule, kSent, kReceived, kLogText };

std::optional<uint64_t> LogNumber(const std::string& field) {
  uint64_t number = 0;
  return absl::SimpleAtoi(field, &number) ? std::optional(number) : std::nullopt;
}

// "2026-03-01T09:30:00.125Z"
std::optional<WallTime> LogTime(const std::string& field) {
  tm parts{};
  const char* rest = strptime(field.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  if (rest == nullptr || !field.ends_with('Z')) return std::nullopt;
  const std::optional<uint64_t> millis = LogNumber(std::string(rest).substr(0, 3));
  if (!millis) return std::nullopt;
  return WallTime(std::chrono::seconds(timegm(&parts)) + std::chrono::milliseconds(*millis));
}

}  // namespace

SandboxLogEntry ParseLogLine(std::string_view line) {
  std::vector<std::string> fields = absl::StrSplit(ToAbsl(line), absl::MaxSplits(' ', kLogText));
  const std::optional<WallTime> time = LogTime(fields[kLogTime]);
  if (!time || fields.size() == 1) return {.text = std::string(line)};
  if (fields.size() < kLogText || std::ranges::count(kVerdicts, fields[kVerdict]) == 0) {
    return {.time = time, .text = std::string(line.substr(fields[kLogTime].size() + 1))};
  }
  fields.resize(kLogText + 1);
  std::ranges::replace(fields, std::string("-"), std::string());
  return {.time = time,
          .verdict = fields[kVerdict],
          .host = fields[kHost],
          .port = static_cast<uint32_t>(LogNumber(fields[kPort]).value_or(0)),
          .rule = fields[kRule],
          .sent = LogNumber(fields[kSent]),
          .received = LogNumber(fields[kReceived]),
          .text = fields[kLogText]};
}

}  // namespace ptyd::client
