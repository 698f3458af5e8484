#include "client/web/resize_bursts.h"

namespace ptyd::web {

uint64_t ResizeBursts::Add(const std::string& session) {
  const std::lock_guard lock(mutex_);
  return latest_[session] = ++count_;
}

bool ResizeBursts::EndsWith(const std::string& session, uint64_t resize) {
  const std::lock_guard lock(mutex_);
  const auto latest = latest_.find(session);
  if (latest == latest_.end() || latest->second != resize) return false;
  latest_.erase(latest);
  return true;
}

}  // namespace ptyd::web
