#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ptyd::terminal {

// Hyperlinks and grapheme clusters do not fit in a cell, so they are kept here, each once, and
// cells hold their ids. Cells are copied freely and count no references. Instead, the owner calls
// Keep() with the ids that it still uses whenever wants_sweep() is true.
class StringTable {
 public:
  // 0 is none.
  using Id = uint16_t;

  // 0 if the table is full.
  Id Add(std::string_view text);
  std::string_view operator[](Id id) const { return id == 0 ? std::string_view() : *by_id_[id]; }

  bool wants_sweep() const { return added_bytes_ >= kBytesBetweenSweeps; }
  // One more than the greatest id.
  size_t id_limit() const { return by_id_.size(); }
  // Forgets each string for which `used[id]` is false.
  void Keep(const std::vector<bool>& used);

 private:
  static constexpr size_t kMaxBytes = size_t{1} << 20;
  static constexpr size_t kBytesBetweenSweeps = size_t{128} << 10;

  std::map<std::string, Id, std::less<>> ids_;
  std::vector<const std::string*> by_id_ = {nullptr};
  std::vector<Id> free_ids_;
  size_t bytes_ = 0;
  // Since the last sweep, with those that were refused.
  size_t added_bytes_ = 0;
};

}  // namespace ptyd::terminal
