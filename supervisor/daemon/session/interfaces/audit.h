#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd {

// The lasting record of each spawn, denial, stop and end, and of the commands run in shells.
class Audit {
 public:
  struct Query {
    // Unset: every user's.
    std::optional<uid_t> uid;
    // Empty: every owner's.
    std::string owner;
    // The newest so many of those that pass every filter.
    size_t limit = 0;
    // An id, a name or a unit name. Empty: any.
    std::string session;
    bool denials_only = false;
    // From this time on, and before that one.
    int64_t since_us = 0;
    std::optional<int64_t> until_us;
    // Shell commands too.
    bool commands = false;
  };

  virtual ~Audit() = default;

  // Never blocks. The record's command line is already cut to a few KiB.
  virtual void Write(const wire::Record& record) = 0;

  // Sees every record written before the call. `done` is called once, on the loop's thread.
  virtual void Read(const Query& query,
                    std::function<void(absl::StatusOr<wire::Records>)> done) = 0;
};

}  // namespace ptyd
