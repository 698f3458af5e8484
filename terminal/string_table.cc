#include "terminal/string_table.h"

namespace ptyd::terminal {
namespace {

// With its node in the map. So there are fewer strings than there can be ids.
size_t CostInTable(std::string_view text) { return text.size() + 96; }

}  // namespace

StringTable::Id StringTable::Add(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  added_bytes_ += CostInTable(text);
  if (bytes_ + CostInTable(text) > kMaxBytes) return 0;
  bytes_ += CostInTable(text);
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<Id>(by_id_.size()));
    by_id_.push_back(nullptr);
  }
  const Id id = free_ids_.back();
  free_ids_.pop_back();
  by_id_[id] = &ids_.emplace(text, id).first->first;
  return id;
}

void StringTable::Keep(const std::vector<bool>& used) {
  std::erase_if(ids_, [this, &used](const auto& entry) {
    if (used[entry.second]) return false;
    bytes_ -= CostInTable(entry.first);
    free_ids_.push_back(entry.second);
    return true;
  });
  added_bytes_ = 0;
}

}  // namespace ptyd::terminal
