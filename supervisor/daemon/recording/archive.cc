#include "supervisor/daemon/recording/archive.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/clock.h"
#include "base/units.h"
#include "proto/errors.h"
#include "supervisor/daemon/recording/block_file.h"

namespace ptyd {
namespace {

namespace fs = std::filesystem;

constexpr char kRecordingSuffix[] = ".recording";
// Each file counts as at least this, so that the total bounds their number too.
constexpr uint64_t kLeastChargeBytes = 16 * kKiB;
constexpr uint64_t kRoomForCutBytes = 32;
constexpr uint64_t kPageBytes = 1 * kMiB;

uint64_t ChargeFor(uint64_t size) { return size == 0 ? 0 : std::max(size, kLeastChargeBytes); }

// Keeps the entries that fit in `room`, and ends the block with a cut if any did not.
bool CutToFit(stored::Block& block, uint64_t room) {
  if (StoredSize(block) + kRoomForCutBytes <= room) return false;
  uint64_t time_us = 0;
  while (block.entries_size() > 0 && StoredSize(block) + kRoomForCutBytes > room) {
    time_us = block.entries().rbegin()->time_us();
    block.mutable_entries()->RemoveLast();
  }
  wire::Recording::Entry& cut = *block.add_entries();
  cut.set_time_us(time_us);
  cut.mutable_cut();
  block.set_last(true);
  return true;
}

absl::StatusOr<wire::Recording> ReadPage(BlockReader reader, bool still_open) {
  wire::Recording page;
  for (const uint64_t start = reader.offset(); reader.offset() - start < kPageBytes;) {
    PTYD_ASSIGN_OR_RETURN(std::optional<stored::Block> block, reader.Next());
    if (!block) {
      if (!still_open) page.add_entries()->mutable_cut();
      return page;
    }
    if (block->has_session()) *page.mutable_session() = block->session();
    for (auto& entry : *block->mutable_entries()) *page.add_entries() = std::move(entry);
    if (block->last()) return page;
  }
  page.set_next_offset(reader.offset());
  return page;
}

absl::StatusOr<wire::Session> ReadHeading(const std::string& path) {
  PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(path));
  PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> first, reader.Next());
  return first ? first->session() : wire::Session();
}

}  // namespace

Archive::Item Archive::ItemFor(const wire::Session& session) {
  return {
      .id = session.id(), .name = session.name(), .owner = session.owner(), .uid = session.uid()};
}

std::string Archive::PathOf(const std::string& unit) const {
  return directory_ + "/" + unit + kRecordingSuffix;
}

void Archive::Load() {
  std::error_code error;
  for (fs::directory_iterator file(directory_, error), end; !error && file != end;
       file.increment(error)) {
    if (file->path().extension() == kRecordingSuffix) LoadItem(file->path().stem());
  }
}

void Archive::LoadItem(const std::string& unit) {
  struct stat status {};
  if (lstat(PathOf(unit).c_str(), &status) < 0 || !S_ISREG(status.st_mode)) return;
  Item& item = items_[unit] = ItemFor(ReadHeading(PathOf(unit)).value_or(wire::Session()));
  item.written_at_us = Duration(std::chrono::seconds(status.st_mtime)).count();
  SetSize(item, static_cast<uint64_t>(status.st_size));
}

void Archive::SetSize(Item& item, uint64_t size) {
  const uint64_t change = ChargeFor(size) - ChargeFor(item.size);
  total_bytes_ += change;
  if (item.max_bytes) open_bytes_[item.uid] += change;
  item.size = size;
}

void Archive::SetOpen(Item& item, std::optional<uint64_t> max_bytes) {
  if (item.max_bytes) open_bytes_[item.uid] -= ChargeFor(item.size);
  item.max_bytes = max_bytes;
  if (item.max_bytes) open_bytes_[item.uid] += ChargeFor(item.size);
}

absl::Status Archive::Begin(const wire::Session& session, uint64_t max_bytes) {
  std::error_code reported_by_mkdir;
  fs::create_directories(fs::path(directory_).parent_path(), reported_by_mkdir);
  if (mkdir(directory_.c_str(), 0700) < 0 && errno != EEXIST) return ErrnoError(errno, directory_);
  stored::Block first;
  *first.mutable_session() = session;
  Item item = ItemFor(session);
  SetOpen(item, max_bytes);
  PTYD_RETURN_IF_ERROR(Write(session.unit_name(), item, first));
  items_[session.unit_name()] = std::move(item);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<uint64_t>> Archive::Resume(const std::string& unit,
                                                        uint64_t max_bytes) {
  PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(PathOf(unit)));
  uint64_t cursor = 0;
  while (true) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> block, reader.Next());
    if (!block) break;
    if (block->last()) return std::nullopt;
    cursor = block->cursor();
  }
  if (truncate(PathOf(unit).c_str(), static_cast<off_t>(reader.offset())) < 0) {
    return ErrnoError(errno, PathOf(unit));
  }
  Item& item = items_[unit];
  SetSize(item, reader.offset());
  SetOpen(item, max_bytes);
  return cursor;
}

absl::Status Archive::Append(const std::string& unit, stored::Block block) {
  const auto found = items_.find(unit);
  const std::optional<uint64_t> cap =
      found != items_.end() ? found->second.max_bytes : std::nullopt;
  if (!cap) return absl::FailedPreconditionError("its recording is closed");
  Item& item = found->second;
  const bool cut = CutToFit(block, *cap - std::min(*cap, item.size));
  absl::Status written = Write(unit, item, block);
  if (block.last() || !written.ok()) SetOpen(item, std::nullopt);
  if (!written.ok() || !cut) return written;
  return absl::OutOfRangeError("it has reached recording.max_size, " + FormatBytes(*cap));
}

absl::Status Archive::Write(const std::string& unit, Item& item, const stored::Block& block) {
  const uint64_t growth = ChargeFor(item.size + StoredSize(block)) - ChargeFor(item.size);
  // Open recordings cannot make way, so one user's must leave room for the others'.
  if (open_bytes_[item.uid] + growth > rules_.total_bytes / 2) {
    return absl::ResourceExhaustedError(
        "this user's running sessions fill half of recordings.total_size, " +
        FormatBytes(rules_.total_bytes));
  }
  PTYD_RETURN_IF_ERROR(MakeRoom(growth, item.uid));
  PTYD_ASSIGN_OR_RETURN(const uint64_t size, AppendBlock(PathOf(unit), item.size, block));
  SetSize(item, size);
  item.written_at_us = UnixMicrosNow();
  return absl::OkStatus();
}

absl::Status Archive::MakeRoom(uint64_t bytes, std::optional<uid_t> writer) {
  while (total_bytes_ + bytes > rules_.total_bytes) {
    const auto victim = ChooseVictim(writer);
    if (victim == items_.end()) {
      return absl::ResourceExhaustedError("no room can be made within recordings.total_size, " +
                                          FormatBytes(rules_.total_bytes));
    }
    Delete(victim->first);
  }
  return absl::OkStatus();
}

// The oldest finished recording of whoever uses the most room, and never of one who uses less than
// the writer, so that a flood costs its maker.
Archive::Items::const_iterator Archive::ChooseVictim(std::optional<uid_t> writer) const {
  std::map<uid_t, uint64_t> used;
  for (const auto& [unit, item] : items_) used[item.uid] += ChargeFor(item.size);
  const uint64_t used_by_writer = writer ? used[*writer] : 0;
  const auto rank = [&](const Item& item) {
    return std::pair(used[item.uid], -item.written_at_us);
  };
  auto victim = items_.end();
  for (auto each = items_.begin(); each != items_.end(); ++each) {
    if (each->second.max_bytes || used[each->second.uid] < used_by_writer) continue;
    if (victim == items_.end() || rank(each->second) > rank(victim->second)) victim = each;
  }
  return victim;
}

void Archive::Delete(const std::string& unit) {
  const auto found = items_.find(unit);
  if (found == items_.end()) return;
  unlink(PathOf(unit).c_str());
  SetSize(found->second, 0);
  items_.erase(found);
}

void Archive::Prune() {
  const int64_t oldest_kept_us = UnixMicrosNow() - Duration(rules_.time).count();
  for (auto next = items_.begin(); next != items_.end();) {
    const auto& [unit, item] = *next++;
    if (!item.max_bytes && item.written_at_us < oldest_kept_us) Delete(unit);
  }
  MakeRoom(0, std::nullopt).IgnoreError();
}

Archive::Items::const_iterator Archive::Find(const Scope& scope, const std::string& key) const {
  auto newest = items_.end();
  for (auto each = items_.begin(); each != items_.end() && !key.empty(); ++each) {
    const auto& [unit, item] = *each;
    if (scope.uid.value_or(item.uid) != item.uid) continue;
    if (!scope.owner.empty() && scope.owner != item.owner) continue;
    if (key != item.id && key != unit && !(scope.uid && key == item.name)) continue;
    if (newest == items_.end() || item.written_at_us > newest->second.written_at_us) newest = each;
  }
  return newest;
}

absl::StatusOr<wire::Recording> Archive::Read(const Scope& scope, const std::string& key,
                                              uint64_t offset) const {
  const auto found = Find(scope, key);
  if (found == items_.end()) return Annotate(SessionNotFound(key), "no recording");
  const auto& [unit, item] = *found;
  // An export can outlast the daemon that gave it the offset.
  for (uint64_t known = *std::prev(item.page_offsets.upper_bound(offset)); known != offset;) {
    PTYD_ASSIGN_OR_RETURN(const wire::Recording page, ReadPageAt(unit, known));
    known = page.next_offset();
    if (known == 0 || known > offset) {
      return MakeError(wire::Error::BAD_REQUEST, "no page of the recording starts at that offset");
    }
  }
  return ReadPageAt(unit, offset);
}

absl::StatusOr<wire::Recording> Archive::ReadPageAt(const std::string& unit,
                                                    uint64_t offset) const {
  const Item& item = items_.at(unit);
  PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(PathOf(unit), offset));
  PTYD_ASSIGN_OR_RETURN(wire::Recording page,
                        ReadPage(std::move(reader), item.max_bytes.has_value()));
  item.page_offsets.insert(page.next_offset());
  return page;
}

}  // namespace ptyd
