#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/status.h"

namespace ptyd {

// How many records journald has neither taken nor been told are lost. It is the content of a mapped
// file, so however a daemon ends, the next one finds how many records went with it.
using UnsentCount = std::shared_ptr<std::atomic<uint64_t>>;

// `path` is on a file system in memory, where no write waits for a disk.
absl::StatusOr<UnsentCount> OpenUnsentCount(const std::string& path);

}  // namespace ptyd
