#include "client/tools/awaited.h"

#include <algorithm>
#include <cstddef>

#include "client/tools/excerpt.h"
#include "ptyd/text.h"

namespace ptyd::tools {
namespace {

constexpr uint64_t kLatestBytes = 16'384;
constexpr size_t kMaxLatestLineChars = 200;

}  // namespace

void Awaited::Set(const std::string& session, uint64_t since) {
  const std::scoped_lock lock(mutex_);
  session_ = session;
  since_ = since;
}

std::string Awaited::LatestLine(Client& client) const {
  std::unique_lock lock(mutex_);
  const std::string session = session_;
  const uint64_t since = since_;
  lock.unlock();
  if (session.empty()) return "";

  const absl::StatusOr<SessionInfo> info = client.Status(session);
  if (!info.ok()) return "";
  const uint64_t recent = info->cursor - std::min(info->cursor, kLatestBytes);
  const absl::StatusOr<Text> text =
      ReadText(client, session, {.since = std::max(since, recent), .pattern = R"(\S)", .tail = 1});
  return text.ok() && !text->lines.empty() ? Clip(text->lines[0].text, kMaxLatestLineChars) : "";
}

}  // namespace ptyd::tools
