#include "supervisor/screen/cell_budget.h"

#include <algorithm>
#include <utility>

#include "proto/errors.h"

namespace ptyd::screen {
namespace {

// About 1 GiB if every cell is in use: 18 screens of the largest size, or 1,190 of the default.
constexpr uint64_t kMaxCellsPerUser = 20'000'000;
// The scrollback costs as much as so many rows.
constexpr uint64_t kScrollbackCostInRows = 100;

}  // namespace

absl::Status CellBudget::Share::GrowTo(const wire::Size& size) {
  const uint64_t wanted = std::max(cells_, size.cols() * (size.rows() + kScrollbackCostInRows));
  if (used_by_user_ - cells_ + wanted > kMaxCellsPerUser) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "screen limit reached: this user's screens are too large together; remove a "
                     "session, or make this one smaller");
  }
  used_by_user_ += wanted - std::exchange(cells_, wanted);
  return absl::OkStatus();
}

void CellBudget::Share::Release() { used_by_user_ -= std::exchange(cells_, 0); }

}  // namespace ptyd::screen
