#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "supervisor/daemon/recording/block.pb.h"
#include "supervisor/daemon/recording/block_index.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/interfaces/recordings.h"

namespace ptyd {

// Names one recording. A session can have one of each kind.
struct RecordingName {
  enum Kind : uint8_t { kAudit, kRequested };

  std::string unit;
  Kind kind = kAudit;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implicit 0 for a pointer.
  auto operator<=>(const RecordingName&) const = default;
};

// The directory of recordings, with one file for each. A recording is open from Begin or Resume
// until its last block or an error, and is deleted when it is too old. The two kinds are counted
// apart, so that neither takes room from the other.
//
//   audit       A profile had it made. All users' share the policy's total. When room is needed,
//               the user who has the most loses their oldest. An open one is never deleted, so one
//               user's open recordings may fill only half of the total.
//   requested   A spawn asked for it. Each user's have a share of their own, in which only that
//               user makes room.
//
// Every call can block, and all calls come from one thread.
class Archive {
 public:
  explicit Archive(std::string directory) : directory_(std::move(directory)) {}

  // Learns what earlier daemons left. Comes first.
  void Load();
  void SetRules(const RecordingRules& rules) { rules_ = rules; }

  // Both open a recording for `Append`. `Resume` gives the cursor to go on from, or nothing if the
  // recording is complete.
  absl::Status Begin(const RecordingName& name, stored::Block heading, uint64_t max_bytes);
  absl::StatusOr<std::optional<uint64_t>> Resume(const RecordingName& name, uint64_t max_bytes);
  bool Has(const RecordingName& name) const { return items_.contains(name); }

  // The last block closes the recording, and so does an error. Reaching a limit is one.
  absl::Status Append(const RecordingName& name, stored::Block block);
  // Adds how the session ended to a closed recording, unless it has that already under this name.
  absl::Status End(const RecordingName& name, wire::Session ending);
  void Delete(const RecordingName& name);

  // Deletes what is too old, or beyond the total.
  void Prune();

  // What clients ask, in archive_queries.cc. A key is an id, a unit's name or a session's name.
  Step<wire::Recording> Export(const RecordingQuery& query, uint64_t offset);
  Step<wire::Chunk> Read(const RecordingQuery& query, const wire::Read& read);
  absl::StatusOr<wire::RecordingList> List(const RecordingQuery& query,
                                           const wire::ListRecordings& filter);
  absl::Status DeleteRequested(const RecordingQuery& query);

 private:
  struct Item {
    // All empty if the file cannot be read.
    std::string id;
    std::string name;
    std::string owner;
    std::string sandbox_id;
    bool from_inside = false;
    uid_t uid = 0;
    int64_t started_at_us = 0;

    uint64_t size = 0;
    int64_t written_at_us = 0;
    // Set while it is open.
    std::optional<uint64_t> max_bytes;
    // The cursor at which its entries end. Unset if only reading all of them would tell.
    std::optional<uint64_t> cursor;
    // As in the heading.
    std::optional<uint64_t> ending_offset;
    // Why it ends early.
    std::string error;
    BlockIndex index;
  };
  using Items = std::map<RecordingName, Item>;
  using Found = Items::value_type*;

  // What one user's recordings are charged.
  struct Usage {
    uint64_t open_audit_bytes = 0;
    uint64_t requested_bytes = 0;
    size_t requested_files = 0;
  };

  // How much a recording may still grow, and what it is told when it needs more.
  struct Room {
    uint64_t bytes = 0;
    absl::Status limit;
  };

  static Item ItemFor(const stored::Block& heading);
  static void NoteEnding(const stored::Block& block, Item& item);

  std::string PathOf(const RecordingName& name) const;
  void LoadItem(const RecordingName& name);
  void SetSize(const RecordingName& name, Item& item, uint64_t size);
  void SetOpen(const RecordingName& name, Item& item, std::optional<uint64_t> max_bytes);
  Room RoomInShare(const Item& item);
  Room RoomOnDisk() const;
  Room RoomFor(const RecordingName& name, const Item& item);
  absl::Status MakeRoomInTotal(const Item& item, const stored::Block& block);
  absl::Status MakeRoom(uint64_t bytes, std::optional<uid_t> writer);
  Items::const_iterator ChooseVictim(std::optional<uid_t> writer) const;
  absl::Status Write(const RecordingName& name, Item& item, const stored::Block& block);

  static bool IsInScope(const Scope& scope, const Items::value_type& recording);
  // The recordings of one session, the fullest last.
  absl::StatusOr<std::vector<Found>> Find(const RecordingQuery& query);
  absl::StatusOr<std::vector<Found>> Select(const RecordingQuery& query,
                                            const wire::ListRecordings& filter);
  std::optional<wire::Session> ReadEnding(const Items::value_type& recording) const;
  wire::RecordingInfo Describe(const Items::value_type& recording) const;

  std::string directory_;
  // Nothing is deleted until a policy says so.
  RecordingRules rules_{.total_bytes = UINT64_MAX};
  Items items_;
  uint64_t audit_bytes_ = 0;
  std::map<uid_t, Usage> usage_;
};

}  // namespace ptyd
