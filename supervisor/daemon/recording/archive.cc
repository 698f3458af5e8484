#include "supervisor/daemon/recording/archive.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/units.h"
#include "supervisor/daemon/recording/block_file.h"

namespace ptyd {
namespace {

namespace fs = std::filesystem;

// By kind.
constexpr std::array kRecordingSuffixes = {".recording", ".requested"};
// Each file counts as at least this, so that the total bounds their number too.
constexpr uint64_t kLeastChargeBytes = 16 * kKiB;
constexpr uint64_t kRoomForCutBytes = 32;
// With less room than this, a requested recording is not begun.
constexpr uint64_t kRoomToBeginBytes = 64 * kKiB;
// Each takes some of the daemon's memory, and of its time when it starts.
constexpr size_t kMaxRequestedPerUser = 10'000;
constexpr char kHowToMakeRoom[] = "; `ptyctl recordings` lists them, and --delete makes room";

uint64_t ChargeFor(uint64_t size) { return size == 0 ? 0 : std::max(size, kLeastChargeBytes); }
uint64_t LeftOf(uint64_t limit, uint64_t used) { return limit - std::min(limit, used); }

// Keeps the entries that fit in `room`, and ends the block with a cut if any did not.
bool CutToFit(stored::Block& block, uint64_t room) {
  if (block.entries().empty() || StoredSize(block) + kRoomForCutBytes <= room) return false;
  uint64_t time_us = 0;
  while (block.entries_size() > 0 && StoredSize(block) + kRoomForCutBytes > room) {
    const wire::Recording::Entry& dropped = *block.entries().rbegin();
    time_us = dropped.time_us();
    block.set_cursor(dropped.has_gap() ? dropped.gap().from()
                                       : block.cursor() - dropped.output().size());
    block.mutable_entries()->RemoveLast();
  }
  wire::Recording::Entry& cut = *block.add_entries();
  cut.set_time_us(time_us);
  cut.mutable_cut();
  block.set_last(true);
  return true;
}

}  // namespace

Archive::Item Archive::ItemFor(const stored::Block& heading) {
  const wire::Session& session = heading.session();
  Item item{.id = session.id(),
            .name = session.name(),
            .owner = session.owner(),
            .sandbox_id = session.sandbox_id(),
            .from_inside = heading.from_inside(),
            .uid = session.uid(),
            .started_at_us = session.started_at_us()};
  if (heading.has_ending_offset()) item.ending_offset = heading.ending_offset();
  return item;
}

void Archive::NoteEnding(const stored::Block& block, Item& item) {
  if (!block.has_ending()) return;
  item.name = block.ending().name();
  item.error = block.ending().recording_error();
  if (block.cursor() != 0) item.cursor = block.cursor();
}

std::string Archive::PathOf(const RecordingName& name) const {
  return directory_ + "/" + name.unit + kRecordingSuffixes[name.kind];
}

void Archive::Load() {
  std::error_code error;
  for (fs::directory_iterator file(directory_, error), end; !error && file != end;
       file.increment(error)) {
    for (const auto kind : {RecordingName::kAudit, RecordingName::kRequested}) {
      if (file->path().extension() == kRecordingSuffixes[kind]) {
        LoadItem({file->path().stem(), kind});
      }
    }
  }
}

void Archive::LoadItem(const RecordingName& name) {
  const std::string path = PathOf(name);
  struct stat status {};
  if (lstat(path.c_str(), &status) < 0 || !S_ISREG(status.st_mode)) return;
  Item& item = items_[name] = ItemFor(BlockAt(path, 0));
  if (item.ending_offset > 0) NoteEnding(BlockAt(path, *item.ending_offset), item);
  if (item.ending_offset == 0) item.error = "it was broken off";
  item.written_at_us = Duration(std::chrono::seconds(status.st_mtime)).count();
  SetSize(name, item, static_cast<uint64_t>(status.st_size));
}

void Archive::SetSize(const RecordingName& name, Item& item, uint64_t size) {
  const uint64_t change = ChargeFor(size) - ChargeFor(item.size);
  Usage& usage = usage_[item.uid];
  if (name.kind == RecordingName::kRequested) {
    usage.requested_bytes += change;
    if (item.size == 0) ++usage.requested_files;
    if (size == 0) --usage.requested_files;
  } else {
    audit_bytes_ += change;
    if (item.max_bytes) usage.open_audit_bytes += change;
  }
  item.size = size;
}

void Archive::SetOpen(const RecordingName& name, Item& item, std::optional<uint64_t> max_bytes) {
  const uint64_t size = item.size;
  SetSize(name, item, 0);
  item.max_bytes = max_bytes;
  SetSize(name, item, size);
}

absl::Status Archive::Begin(const RecordingName& name, stored::Block heading, uint64_t max_bytes) {
  std::error_code reported_by_mkdir;
  fs::create_directories(fs::path(directory_).parent_path(), reported_by_mkdir);
  if (mkdir(directory_.c_str(), 0700) < 0 && errno != EEXIST) return ErrnoError(errno, directory_);
  heading.set_ending_offset(0);
  Item item = ItemFor(heading);
  item.max_bytes = max_bytes;
  const size_t max_files = item.from_inside ? kMaxRequestedPerUser / 2 : kMaxRequestedPerUser;
  if (name.kind == RecordingName::kAudit) {
    PTYD_RETURN_IF_ERROR(MakeRoomInTotal(item, heading));
  } else if (usage_[item.uid].requested_files >= max_files) {
    return absl::ResourceExhaustedError(
        absl::StrCat("this user is at ", item.from_inside ? "a sandbox's half of " : "",
                     "the limit of ", kMaxRequestedPerUser, " recordings", kHowToMakeRoom));
  } else if (const Room room = RoomFor(name, item); room.bytes < kRoomToBeginBytes) {
    return room.limit;
  }
  PTYD_RETURN_IF_ERROR(Write(name, item, heading));
  item.cursor = 0;
  items_[name] = std::move(item);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<uint64_t>> Archive::Resume(const RecordingName& name,
                                                        uint64_t max_bytes) {
  Item& item = items_.at(name);
  if (item.ending_offset > 0) return std::nullopt;
  PTYD_ASSIGN_OR_RETURN(BlockReader reader, BlockReader::Open(PathOf(name)));
  // Other sessions' recordings wait meanwhile, and this one can be gigabytes long.
  PTYD_RETURN_IF_ERROR(reader.SkipToLast(item.size));
  PTYD_ASSIGN_OR_RETURN(const std::optional<stored::Block> newest, reader.Next());
  if (!newest) return absl::DataLossError(PathOf(name) + " is damaged");
  item.error.clear();
  if (newest->last() || newest->has_ending()) return std::nullopt;
  if (truncate(PathOf(name).c_str(), static_cast<off_t>(reader.offset())) < 0) {
    return ErrnoError(errno, PathOf(name));
  }
  SetSize(name, item, reader.offset());
  SetOpen(name, item, max_bytes);
  item.cursor = newest->cursor();
  return item.cursor;
}

absl::Status Archive::Append(const RecordingName& name, stored::Block block) {
  const auto found = items_.find(name);
  if (found == items_.end() || !found->second.max_bytes) {
    return absl::FailedPreconditionError("its recording is closed");
  }
  Item& item = found->second;
  const Room room = RoomFor(name, item);
  const bool cut = CutToFit(block, room.bytes);
  absl::Status result;
  if (name.kind == RecordingName::kAudit) result = MakeRoomInTotal(item, block);
  if (result.ok()) result = Write(name, item, block);
  if (result.ok()) item.cursor = block.cursor();
  if (cut) result.Update(room.limit);
  if (block.last() || !result.ok()) SetOpen(name, item, std::nullopt);
  item.error = std::string(result.message());
  return result;
}

// An ending is a few hundred bytes at most, and is let past the limits.
absl::Status Archive::End(const RecordingName& name, wire::Session ending) {
  const auto found = items_.find(name);
  if (found == items_.end() || !found->second.ending_offset) return absl::OkStatus();
  Item& item = found->second;
  if (item.ending_offset > 0 && item.name == ending.name()) return absl::OkStatus();
  if (!item.error.empty() && ending.recording_error().empty()) {
    ending.set_recording_error(item.error);
  }
  stored::Block block;
  *block.mutable_ending() = std::move(ending);
  block.set_cursor(item.cursor.value_or(0));
  const uint64_t offset = item.size;
  PTYD_RETURN_IF_ERROR(Write(name, item, block));
  PTYD_RETURN_IF_ERROR(SetEndingOffset(PathOf(name), offset));
  item.ending_offset = offset;
  NoteEnding(block, item);
  // A requested one can be so large that waiting for it would hold up the audit recordings.
  return name.kind == RecordingName::kAudit ? SyncWithDirectory(PathOf(name)) : absl::OkStatus();
}

absl::Status Archive::Write(const RecordingName& name, Item& item, const stored::Block& block) {
  PTYD_ASSIGN_OR_RETURN(const uint64_t size, AppendBlock(PathOf(name), item.size, block));
  SetSize(name, item, size);
  item.written_at_us = UnixMicrosNow();
  return absl::OkStatus();
}

Archive::Room Archive::RoomFor(const RecordingName& name, const Item& item) {
  if (name.kind == RecordingName::kRequested) {
    const Room in_share = RoomInShare(item);
    const Room on_disk = RoomOnDisk();
    return in_share.bytes <= on_disk.bytes ? in_share : on_disk;
  }
  const uint64_t cap = item.max_bytes.value_or(0);
  return {LeftOf(cap, item.size),
          absl::OutOfRangeError("it has reached recording.max_size, " + FormatBytes(cap))};
}

// A sandbox cannot delete recordings, and must leave its user room for their own.
Archive::Room Archive::RoomInShare(const Item& item) {
  const uint64_t limit = item.from_inside ? rules_.user_bytes / 2 : rules_.user_bytes;
  const uint64_t paid_ahead = ChargeFor(item.size) - item.size;
  return {LeftOf(limit, usage_[item.uid].requested_bytes - paid_ahead),
          absl::ResourceExhaustedError(absl::StrCat(
              "this user's recordings fill ", item.from_inside ? "a sandbox's half of " : "",
              "their share of the disk, ", FormatBytes(rules_.user_bytes),
              " (recordings.user_size)", kHowToMakeRoom))};
}

Archive::Room Archive::RoomOnDisk() const {
  struct statvfs disk {};
  if (statvfs(directory_.c_str(), &disk) < 0) return {0, ErrnoError(errno, directory_)};
  const uint64_t for_audit =
      rules_.any_profile_records ? LeftOf(rules_.total_bytes, audit_bytes_) : 0;
  const uint64_t reserve = rules_.keep_free_bytes + for_audit;
  return {LeftOf(uint64_t{disk.f_bavail} * disk.f_frsize, reserve),
          absl::ResourceExhaustedError(absl::StrCat(
              "the disk is nearly full, and must keep ", FormatBytes(reserve),
              " free (recordings.keep_free", for_audit > 0 ? " and total_size)" : ")"))};
}

absl::Status Archive::MakeRoomInTotal(const Item& item, const stored::Block& block) {
  const uint64_t growth = ChargeFor(item.size + StoredSize(block)) - ChargeFor(item.size);
  // Open recordings cannot make way, so one user's must leave room for the others'.
  if (usage_[item.uid].open_audit_bytes + growth > rules_.total_bytes / 2) {
    return absl::ResourceExhaustedError(
        "this user's running sessions fill half of recordings.total_size, " +
        FormatBytes(rules_.total_bytes));
  }
  return MakeRoom(growth, item.uid);
}

absl::Status Archive::MakeRoom(uint64_t bytes, std::optional<uid_t> writer) {
  while (audit_bytes_ + bytes > rules_.total_bytes) {
    const auto victim = ChooseVictim(writer);
    if (victim == items_.end()) {
      return absl::ResourceExhaustedError("no room can be made within recordings.total_size, " +
                                          FormatBytes(rules_.total_bytes));
    }
    Delete(victim->first);
  }
  return absl::OkStatus();
}

// The oldest finished audit recording of whoever uses the most room, and never of one who uses less
// than the writer, so that a flood costs its maker.
Archive::Items::const_iterator Archive::ChooseVictim(std::optional<uid_t> writer) const {
  std::map<uid_t, uint64_t> used;
  for (const auto& [name, item] : items_) {
    if (name.kind == RecordingName::kAudit) used[item.uid] += ChargeFor(item.size);
  }
  const uint64_t used_by_writer = writer ? used[*writer] : 0;
  const auto rank = [&](const Item& item) {
    return std::pair(used[item.uid], -item.written_at_us);
  };
  auto victim = items_.end();
  for (auto each = items_.begin(); each != items_.end(); ++each) {
    if (each->first.kind != RecordingName::kAudit) continue;
    if (each->second.max_bytes || used[each->second.uid] < used_by_writer) continue;
    if (victim == items_.end() || rank(each->second) > rank(victim->second)) victim = each;
  }
  return victim;
}

void Archive::Delete(const RecordingName& name) {
  const auto found = items_.find(name);
  if (found == items_.end()) return;
  unlink(PathOf(name).c_str());
  SetSize(name, found->second, 0);
  items_.erase(found);
}

void Archive::Prune() {
  const int64_t oldest_kept_us = UnixMicrosNow() - Duration(rules_.time).count();
  for (auto next = items_.begin(); next != items_.end();) {
    const auto& [name, item] = *next++;
    if (!item.max_bytes && item.written_at_us < oldest_kept_us) Delete(name);
  }
  MakeRoom(0, std::nullopt).IgnoreError();
}

}  // namespace ptyd
