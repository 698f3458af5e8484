#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>

namespace ptyd::mcp {

// Calls `report` on another thread once a second, with the time since the start, until it is
// destroyed. No call is under way after that, so none can follow a request's result.
class ProgressTicker {
 public:
  explicit ProgressTicker(std::function<void(std::chrono::seconds)> report);
  ~ProgressTicker();

 private:
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace ptyd::mcp
