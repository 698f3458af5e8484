#pragma once

#include <memory>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/audit.h"

namespace ptyd {

// Keeps the records in systemd's journal, for system or user mode. Destroying it sends the records
// that are still queued. Those that never get there are counted in the file `count_path`, until
// this daemon or a later one has told the journal how many they were. `loop` must outlive it.
absl::StatusOr<std::unique_ptr<Audit>> CreateJournalAudit(Loop& loop, wire::Mode mode,
                                                          const std::string& count_path);

}  // namespace ptyd
