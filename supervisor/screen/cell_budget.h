#pragma once

#include <sys/types.h>

#include <cstdint>
#include <unordered_map>

#include "base/status.h"
#include "proto/ptyd.pb.h"

namespace ptyd::screen {

// Bounds the memory of one user's screens, which is charged to the daemon's unit and not to theirs.
class CellBudget {
 public:
  // What one screen has taken. It does not shrink with the screen, because the heap does not.
  class Share {
   public:
    Share(CellBudget& budget, uid_t uid) : used_by_user_(budget.used_[uid]) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { Release(); }

    absl::Status GrowTo(const wire::Size& size);
    void Release();

   private:
    uint64_t& used_by_user_;
    uint64_t cells_ = 0;
  };

 private:
  std::unordered_map<uid_t, uint64_t> used_;
};

}  // namespace ptyd::screen
