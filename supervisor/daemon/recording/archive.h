#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/status.h"
#include "supervisor/daemon/recording/block.pb.h"
#include "supervisor/daemon/session/interfaces/gatekeeper.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// The directory of recordings, with one file for each, named after its unit. It keeps them within
// the policy's total size and age, in such a way that one user cannot push out another's.
//
//   open       From Begin or Resume until the last block or an error. It is never deleted to make
//              room, so one user's open recordings may fill only half of the total.
//   finished   Deleted when it is too old, or when room is needed. The user who has the most loses
//              their oldest first.
//
// Both can be read. Every call can block, and all calls come from one thread.
class Archive {
 public:
  explicit Archive(std::string directory) : directory_(std::move(directory)) {}

  // Learns what earlier daemons left. Comes first.
  void Load();
  void SetRules(const RecordingRules& rules) { rules_ = rules; }

  // Both open a recording for `Append`. `Resume` gives the cursor to go on from, or nothing if the
  // recording is complete.
  absl::Status Begin(const wire::Session& session, uint64_t max_bytes);
  absl::StatusOr<std::optional<uint64_t>> Resume(const std::string& unit, uint64_t max_bytes);
  bool Has(const std::string& unit) const { return items_.contains(unit); }

  // The last block closes the recording, and so does an error. Reaching `max_bytes` is one.
  absl::Status Append(const std::string& unit, stored::Block block);
  void Delete(const std::string& unit);

  // Deletes what is too old, or beyond the total.
  void Prune();

  // `key` is an id, a unit's name or a session's name. Of several, the newest. `offset` is 0
  // or a page's `next_offset`. Any other is refused: a command can print what looks like a block.
  absl::StatusOr<wire::Recording> Read(const Scope& scope, const std::string& key,
                                       uint64_t offset) const;

 private:
  struct Item {
    // All empty if the file cannot be read.
    std::string id;
    std::string name;
    std::string owner;
    uid_t uid = 0;
    uint64_t size = 0;
    int64_t written_at_us = 0;
    // Set while it is open.
    std::optional<uint64_t> max_bytes;
    // The offsets of the pages that have been found so far, by reading from the start.
    mutable std::set<uint64_t> page_offsets = {0};
  };
  using Items = std::map<std::string, Item>;

  static Item ItemFor(const wire::Session& session);

  std::string PathOf(const std::string& unit) const;
  void LoadItem(const std::string& unit);
  void SetSize(Item& item, uint64_t size);
  void SetOpen(Item& item, std::optional<uint64_t> max_bytes);
  absl::Status Write(const std::string& unit, Item& item, const stored::Block& block);
  absl::Status MakeRoom(uint64_t bytes, std::optional<uid_t> writer);
  Items::const_iterator ChooseVictim(std::optional<uid_t> writer) const;
  Items::const_iterator Find(const Scope& scope, const std::string& key) const;
  absl::StatusOr<wire::Recording> ReadPageAt(const std::string& unit, uint64_t offset) const;

  std::string directory_;
  // Nothing is deleted until a policy says so.
  RecordingRules rules_{.total_bytes = UINT64_MAX};
  // By unit name.
  Items items_;
  uint64_t total_bytes_ = 0;
  std::map<uid_t, uint64_t> open_bytes_;
};

}  // namespace ptyd
