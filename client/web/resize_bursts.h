#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace ptyd::web {

// Dragging a window's edge gives dozens of sizes, and a program redraws for each that it gets.
inline constexpr std::chrono::milliseconds kResizeDelay{120};

// Picks the last of the resizes that come in quick succession. Each request adds itself, waits for
// kResizeDelay, and asks whether the burst ended with it. Safe for many threads.
class ResizeBursts {
 public:
  uint64_t Add(const std::string& session);
  bool EndsWith(const std::string& session, uint64_t resize);

 private:
  std::mutex mutex_;
  uint64_t count_ = 0;
  std::map<std::string, uint64_t> latest_;
};

}  // namespace ptyd::web
