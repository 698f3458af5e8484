#include "client/mcp/chat.h"

#include <cstddef>

namespace ptyd::mcp {
namespace {

constexpr size_t kMaxHeldNotices = 256;

}  // namespace

void Mailbox::Put(const std::string& owner, tools::Json notice) {
  const std::scoped_lock lock(mutex_);
  if (held_.size() == kMaxHeldNotices) held_.pop_front();
  held_.emplace_back(owner, std::move(notice));
}

std::vector<tools::Json> Mailbox::Take(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  std::vector<tools::Json> notices;
  for (auto& [addressee, notice] : held_) {
    if (addressee == owner) notices.push_back(std::move(notice));
  }
  std::erase_if(held_, [&](const auto& entry) { return entry.first == owner; });
  return notices;
}

absl::StatusOr<tools::Toolbox*> Chat::Tools() {
  const std::scoped_lock lock(mutex_);
  if (toolbox_ == nullptr) {
    PTYD_ASSIGN_OR_RETURN(toolbox_, connect_(mailbox_));
  }
  return toolbox_.get();
}

absl::Status Chat::End() {
  const std::scoped_lock lock(mutex_);
  const std::unique_ptr<tools::Toolbox> toolbox = std::move(toolbox_);
  return toolbox == nullptr ? absl::OkStatus() : toolbox->RemoveLeasedSessions();
}

}  // namespace ptyd::mcp
