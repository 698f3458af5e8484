#pragma once

#include <map>
#include <string>
#include <utility>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/audit.h"

namespace ptyd {

class Journal;

// Reads records back. Anyone can log our message ids and fields, so the writer is judged only by
// the fields that journald adds itself, whose names start with an underscore. It blocks, and
// belongs to one worker thread.
class JournalReader {
 public:
  explicit JournalReader(wire::Mode mode);

  // First gives journald a moment to store the record `last_record_id`, if there is one.
  absl::StatusOr<wire::Records> Read(const Audit::Query& query, const std::string& last_record_id);

 private:
  // A boot id and a pid.
  using Writer = std::pair<std::string, std::string>;

  absl::StatusOr<Journal> OpenOwnUsersEntries() const;
  absl::Status AwaitRecord(const std::string& record_id);
  bool IsTrusted(const Journal& entry);
  bool RanInOurUnit(const Writer& writer) const;

  const char* unit_field_;
  std::string unit_;
  Writer this_process_;
  std::string last_awaited_;
  // For one Read.
  std::map<Writer, bool> verdicts_;
};

}  // namespace ptyd
