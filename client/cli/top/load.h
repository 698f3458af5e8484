#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ptyd/client.h"

// What `top` shows: how hard each live session has worked between two lists.
namespace ptyd::cli {

struct SessionLoad {
  SessionInfo session;
  // 100 is one core. Unset if its CPU time is not known.
  std::optional<double> cpu_percent;
};

enum class LoadOrder : uint8_t { kCpu, kMemory };

class LoadMeter {
 public:
  // The live ones of `sessions`, which were listed at `now`. The first call gives no percentages.
  std::vector<SessionLoad> Measure(std::vector<SessionInfo> sessions, Deadline now);

 private:
  std::optional<Deadline> last_time_;
  // By id.
  std::map<std::string, std::chrono::microseconds> last_cpu_;
};

// The heaviest first.
void SortLoads(std::vector<SessionLoad>& loads, LoadOrder order);

// A line of totals, and the table.
std::string RenderLoads(const std::vector<SessionLoad>& loads, const ConnectOptions& connect);

}  // namespace ptyd::cli
