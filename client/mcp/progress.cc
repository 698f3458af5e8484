#include "client/mcp/progress.h"

#include <system_error>
#include <utility>

namespace ptyd::mcp {

ProgressTicker::ProgressTicker(std::function<void(std::chrono::seconds)> report) {
  using Clock = std::chrono::steady_clock;
  auto tick = [report = std::move(report), stopped = stop_.get_future(), start = Clock::now()] {
    // A whole second lies between two reports, so the time always grows, as MCP requires.
    while (stopped.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) {
      report(std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start));
    }
  };
  try {
    thread_ = std::thread(std::move(tick));
  } catch (const std::system_error&) {
    // Progress is optional, so the call goes on without it.
  }
}

ProgressTicker::~ProgressTicker() {
  stop_.set_value();
  if (thread_.joinable()) thread_.join();
}

}  // namespace ptyd::mcp
