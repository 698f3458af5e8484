// The part of Archive that answers clients.

#include <algorithm>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/errors.h"
#include "supervisor/daemon/recording/archive.h"
#include "supervisor/daemon/recording/block_file.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

// Set in the offsets of a requested recording, so that an export stays with one of a session's two.
constexpr uint64_t kRequestedOffset = uint64_t{1} << 52;
constexpr size_t kMaxListedRecordings = 64;
constexpr size_t kMaxCandidates = 10;

// For a chunk that begins where the entries end.
void AddUnrecordedRest(const wire::Session& ending, wire::Chunk& chunk) {
  if (chunk.cursor() >= ending.cursor()) return;
  if (!chunk.has_gap()) chunk.mutable_gap()->set_from(chunk.cursor());
  chunk.mutable_gap()->set_to(ending.cursor());
  chunk.set_cursor(ending.cursor());
  chunk.set_newlines_before(ending.newlines());
}

}  // namespace

bool Archive::IsInScope(const Scope& scope, const Items::value_type& recording) {
  const auto& [name, item] = recording;
  if (scope.uid.value_or(item.uid) != item.uid) return false;
  if (!scope.owner.empty() && scope.owner != item.owner) return false;
  return scope.sandbox_id.empty() ||
         (scope.sandbox_id == item.sandbox_id && name.kind == RecordingName::kRequested);
}

// A key is resolved as the Registry does it. Of those with one name, a person's session comes
// before those of their sandboxes and agents, and then the newest.
absl::StatusOr<std::vector<Archive::Found>> Archive::Find(const RecordingQuery& query) {
  const auto& [scope, key, caller] = query;
  const bool is_prefix = scope.id_prefixes && key.starts_with(kIdPrefix) &&
                         key.size() >= kIdPrefix.size() + kLeastIdDigits;
  std::vector<Found> found;
  std::vector<Found> by_prefix;
  for (Items::value_type& recording : items_) {
    const auto& [name, item] = recording;
    if (key.empty() || !IsInScope(scope, recording)) continue;
    const bool named = key == item.name && (item.uid == caller || scope.others_names);
    if (named || key == item.id || key == name.unit) {
      found.push_back(&recording);
    } else if (is_prefix && item.id.starts_with(key)) {
      by_prefix.push_back(&recording);
    }
  }
  // A name that another user or a sandbox chose does not come before the start of an id.
  const bool chose_name = std::ranges::any_of(found, [&](Found recording) {
    return recording->second.uid == query.caller && !recording->second.from_inside;
  });
  const bool exact = chose_name || by_prefix.empty();
  if (!exact) found.insert(found.end(), by_prefix.begin(), by_prefix.end());
  if (found.empty()) return SessionNotFound(key);
  std::set<std::string> ids;
  std::set<uid_t> users;
  for (const Found recording : found) {
    if (ids.size() < kMaxCandidates) ids.insert(recording->second.id);
    users.insert(recording->second.uid);
  }
  if (exact ? users.size() > 1 && !users.contains(caller) : ids.size() > 1) {
    return MakeError(
        wire::Error::BAD_REQUEST,
        absl::StrCat(key, " fits several recordings; give its id: ", absl::StrJoin(ids, ", ")));
  }
  std::ranges::sort(found, {}, [&](Found recording) {
    const auto& [name, item] = *recording;
    const bool whole = item.error.empty();
    return std::tuple(item.uid == query.caller, !item.from_inside, item.owner.empty(),
                      item.started_at_us, whole, whole ? 0 : item.cursor.value_or(0), name.kind);
  });
  const std::string& unit = found.back()->first.unit;
  std::erase_if(found, [&](Found recording) { return recording->first.unit != unit; });
  return found;
}

Step<wire::Recording> Archive::Export(const RecordingQuery& query, uint64_t offset) {
  PTYD_ASSIGN_OR_RETURN(std::vector<Found> found, Find(query));
  const auto mark_of = [](Found recording) {
    return recording->first.kind == RecordingName::kRequested ? kRequestedOffset : 0;
  };
  if (offset != 0) {
    std::erase_if(found, [&](Found each) { return mark_of(each) != (offset & kRequestedOffset); });
  }
  if (found.empty()) {
    return MakeError(wire::Error::BAD_REQUEST, "that offset is of a recording that is gone");
  }
  auto& [name, item] = *found.back();
  PTYD_ASSIGN_OR_RETURN(
      std::optional<wire::Recording> page,
      item.index.PageAt(PathOf(name), offset & ~kRequestedOffset, item.max_bytes.has_value()));
  if (page && page->next_offset() != 0) {
    page->set_next_offset(page->next_offset() | mark_of(found.back()));
  }
  return page;
}

Step<wire::Chunk> Archive::Read(const RecordingQuery& query, const wire::Read& read) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<Found> found, Find(query));
  auto& [name, item] = *found.back();
  if (!item.cursor) {
    PTYD_ASSIGN_OR_RETURN(item.cursor, item.index.FindEnd(PathOf(name)));
    if (!item.cursor) return std::nullopt;
  }
  const std::optional<wire::Session> ending = ReadEnding(*found.back());
  const uint64_t end = ending ? ending->cursor() : *item.cursor;
  PTYD_RETURN_IF_ERROR(ValidateCursor(read.since(), end));
  PTYD_ASSIGN_OR_RETURN(std::optional<wire::Chunk> chunk,
                        item.index.ChunkAt(PathOf(name), read.since(), read.max_bytes()));
  if (!chunk) return std::nullopt;
  if (ending && chunk->data().empty()) AddUnrecordedRest(*ending, *chunk);
  if (chunk->data().empty() && chunk->cursor() < end) {
    return absl::DataLossError(PathOf(name) + " is damaged");
  }
  chunk->set_end_cursor(end);
  chunk->set_exited(!item.max_bytes);
  return chunk;
}

absl::StatusOr<std::vector<Archive::Found>> Archive::Select(const RecordingQuery& query,
                                                            const wire::ListRecordings& filter) {
  if (!query.key.empty()) return Find(query);
  std::vector<Found> selected;
  for (Items::value_type& recording : items_) {
    const Item& item = recording.second;
    if (!IsInScope(query.scope, recording) || item.id.empty()) continue;
    if (filter.has_uid() && filter.uid() != item.uid) continue;
    if (filter.until_us() != 0 && item.started_at_us > filter.until_us()) continue;
    if (!item.max_bytes && item.written_at_us < filter.since_us()) continue;
    if (static_cast<uint64_t>(item.started_at_us) >= filter.page()) selected.push_back(&recording);
  }
  std::ranges::stable_sort(selected, {}, [](Found each) { return each->second.started_at_us; });
  return selected;
}

absl::StatusOr<wire::RecordingList> Archive::List(const RecordingQuery& query,
                                                  const wire::ListRecordings& filter) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<Found> selected, Select(query, filter));
  wire::RecordingList list;
  list.set_share_bytes(rules_.user_bytes);
  list.set_used_bytes(usage_[query.caller].requested_bytes);
  for (size_t i = 0; i < selected.size(); ++i) {
    // A page is named by its first start time, so those that share one stay together.
    const int64_t started_at_us = selected[i]->second.started_at_us;
    if (i >= kMaxListedRecordings && started_at_us != selected[i - 1]->second.started_at_us) {
      list.set_next_page(static_cast<uint64_t>(started_at_us));
      break;
    }
    *list.add_recordings() = Describe(*selected[i]);
  }
  return list;
}

std::optional<wire::Session> Archive::ReadEnding(const Items::value_type& recording) const {
  const uint64_t offset = recording.second.ending_offset.value_or(0);
  if (offset == 0) return std::nullopt;
  const stored::Block block = BlockAt(PathOf(recording.first), offset);
  return block.has_ending() ? std::optional(block.ending()) : std::nullopt;
}

wire::RecordingInfo Archive::Describe(const Items::value_type& recording) const {
  const auto& [name, item] = recording;
  wire::RecordingInfo info;
  wire::Session& session = *info.mutable_session() = BlockAt(PathOf(name), 0).session();
  session.set_cursor(item.cursor.value_or(0));
  if (const std::optional<wire::Session> ending = ReadEnding(recording)) session.MergeFrom(*ending);
  session.set_first_cursor(session.cursor());
  session.set_recording_error(item.error);
  session.clear_leased();
  info.set_audit(name.kind == RecordingName::kAudit);
  info.set_open(item.max_bytes.has_value());
  info.set_disk_bytes(item.size);
  return info;
}

absl::Status Archive::DeleteRequested(const RecordingQuery& query) {
  PTYD_ASSIGN_OR_RETURN(const std::vector<Found> found, Find(query));
  const std::string id = found.back()->second.id;
  const auto requested = items_.find({found.back()->first.unit, RecordingName::kRequested});
  if (requested == items_.end()) {
    return MakeError(wire::Error::DENIED,
                     id + " has only an audit recording, which its profile had made, and which "
                          "nobody can delete");
  }
  if (requested->second.max_bytes) {
    return MakeError(wire::Error::BAD_REQUEST, id + " is still being recorded; stop it first");
  }
  Delete(requested->first);
  return absl::OkStatus();
}

}  // namespace ptyd
