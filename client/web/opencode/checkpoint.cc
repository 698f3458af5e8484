#include "client/web/opencode/checkpoint.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/web/opencode/utf16.h"
#include "proto/limits.h"

namespace ptyd::web {
namespace {

// The value is "BYTE UNIT". Another format would get another key.
constexpr char kCheckpointKey[] = "web.checkpoint.v1";

absl::StatusOr<uint64_t> UnitsBetween(Client& client, const std::string& id, uint64_t from,
                                      uint64_t to) {
  uint64_t units = 0;
  while (from < to) {
    const auto wanted = static_cast<uint32_t>(std::min<uint64_t>(to - from, kMaxChunkBytes));
    PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client.Read(id, from, wanted));
    const uint64_t kept_from = std::clamp(chunk.cursor, from, to);
    const std::string_view kept = std::string_view(chunk.data).substr(0, to - kept_from);
    units += kept_from - from + CountUnits(kept);
    if (kept.empty()) break;
    from = kept_from + kept.size();
  }
  return units;
}

}  // namespace

Position CheckpointOf(const SessionInfo& session) {
  const auto stored = session.annotations.find(kCheckpointKey);
  if (stored == session.annotations.end()) return {};
  const std::pair<std::string, std::string> words = absl::StrSplit(stored->second, ' ');
  Position position;
  const bool valid = absl::SimpleAtoi(words.first, &position.byte) &&
                     absl::SimpleAtoi(words.second, &position.unit) &&
                     position.byte <= session.cursor;
  return valid ? position : Position{};
}

absl::StatusOr<Position> Locate(Client& client, const SessionInfo& session, uint64_t byte) {
  const Position known = CheckpointOf(session);
  if (byte == 0) return Position{};
  if (byte <= known.byte) {
    PTYD_ASSIGN_OR_RETURN(const uint64_t back, UnitsBetween(client, session.id, byte, known.byte));
    return Position{byte, known.unit - std::min(back, known.unit)};
  }
  PTYD_ASSIGN_OR_RETURN(const uint64_t ahead, UnitsBetween(client, session.id, known.byte, byte));
  const Position found{byte, known.unit + ahead};
  const Annotations checkpoint = {{kCheckpointKey, absl::StrCat(found.byte, " ", found.unit)}};
  // A failure is ignored: a session with no room for another annotation can still be shown.
  client.Update(session.id, {.annotations = checkpoint}).IgnoreError();
  return found;
}

}  // namespace ptyd::web
