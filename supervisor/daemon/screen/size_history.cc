#include "supervisor/daemon/screen/size_history.h"

#include <algorithm>

namespace ptyd::screen {

SizeHistory::SizeHistory(std::string_view encoded)
    : changes_(std::min(encoded.size(), kMaxBytes) / sizeof(SizeChange)) {
  encoded.copy(reinterpret_cast<char*>(changes_.data()), changes_.size() * sizeof(SizeChange));
}

void SizeHistory::Note(const SizeChange& change) {
  const SizeChange last = changes_.empty() ? SizeChange{} : changes_.back();
  if (last.cols == change.cols && last.rows == change.rows) return;
  if (changes_.size() == kMaxChanges) changes_.erase(changes_.begin());
  changes_.push_back(change);
}

std::deque<SizeChange> SizeHistory::From(uint64_t cursor) const {
  std::deque<SizeChange> changes(changes_.begin(), changes_.end());
  while (changes.size() > 1 && changes[1].cursor <= cursor) changes.pop_front();
  return changes;
}

std::string SizeHistory::Encode() const {
  return {reinterpret_cast<const char*>(changes_.data()), changes_.size() * sizeof(SizeChange)};
}

}  // namespace ptyd::screen
