#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

// What processes have used, for where no cgroup counts it. Reading /proc can block, so these are
// not for the loop. A process that is gone counts as nothing.
namespace ptyd {

// With that of the children that they have waited for. It advances in ticks of 10 ms.
uint64_t CpuMicrosOf(const std::vector<pid_t>& pids);
// Pages that several of them share count for each.
uint64_t ResidentBytesOf(const std::vector<pid_t>& pids);

}  // namespace ptyd
