#include "client/lib/text/screen_condition.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_join.h"
#include "ptyd/screen.h"

namespace ptyd::client {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenLooks{20};
// A program that clears its screen and draws it again is without its text for a moment.
constexpr std::chrono::milliseconds kTimeToStayGone{100};

}  // namespace

absl::StatusOr<ScreenCondition> ScreenCondition::Create(const WaitOptions& options) {
  PTYD_ASSIGN_OR_RETURN(auto shown, Pattern::Compile(options.screen, options.ignore_case));
  PTYD_ASSIGN_OR_RETURN(auto gone, Pattern::Compile(options.screen_gone, options.ignore_case));
  return ScreenCondition(std::move(shown), std::move(gone));
}

ScreenCondition::ScreenCondition(std::optional<Pattern> shown, std::optional<Pattern> gone)
    : shown_(std::move(shown)), gone_(std::move(gone)) {
  Changed();
}

void ScreenCondition::Changed() {
  if (shown_ || gone_) due_ = std::min(due_, earliest_look_);
}

absl::StatusOr<std::optional<WaitResult::Reason>> ScreenCondition::Look(Client& client,
                                                                        const std::string& session,
                                                                        bool last) {
  if (due_ == kNoDeadline) return std::nullopt;
  const Deadline asked_at = Deadline::clock::now();
  PTYD_ASSIGN_OR_RETURN(const Screen screen, ReadScreen(client, session));
  const std::string rows = absl::StrJoin(screen.lines, "\n");
  if (const auto match = shown_ ? shown_->Find(rows) : std::nullopt) {
    match_ = *match;
    return WaitResult::Reason::kScreen;
  }
  const bool absent = gone_ && !gone_->Matches(rows);
  if (absent && (last || asked_at >= gone_at_)) return WaitResult::Reason::kScreenGone;
  gone_at_ = absent ? std::min(gone_at_, After(kTimeToStayGone)) : kNoDeadline;
  due_ = gone_at_;
  earliest_look_ = After(kTimeBetweenLooks);
  return std::nullopt;
}

}  // namespace ptyd::client
