#pragma once

#include <memory>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/core/audit.h"
#include "supervisor/core/loop.h"

namespace ptyd {

// Keeps the records in systemd's journal, for system or user mode. Destroying it sends the records
// that are still queued. `loop` must outlive it.
absl::StatusOr<std::unique_ptr<Audit>> CreateJournalAudit(Loop& loop, wire::Mode mode);

}  // namespace ptyd
