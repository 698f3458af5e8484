#pragma once

#include <optional>
#include <string>

#include "base/status.h"
#include "client/lib/text/text_feed.h"
#include "ptyd/text.h"

namespace ptyd::client {

// A wait's conditions on the screen. Each look is a request, so it looks only after a change, and
// not after every one. Call Changed for each, and Look once `due` has come.
class ScreenCondition {
 public:
  static absl::StatusOr<ScreenCondition> Create(const WaitOptions& options);

  void Changed();
  // kNoDeadline while a look could show nothing new.
  Deadline due() const { return due_; }

  // The condition that holds, if one does. With `last`, no look can follow.
  absl::StatusOr<std::optional<WaitResult::Reason>> Look(Client& client, const std::string& session,
                                                         bool last);
  // After kScreen.
  const std::string& match() const { return match_; }

 private:
  ScreenCondition(std::optional<Pattern> shown, std::optional<Pattern> gone);

  std::optional<Pattern> shown_;
  std::optional<Pattern> gone_;
  Deadline due_ = kNoDeadline;
  Deadline earliest_look_ = kNoWait;
  // When `gone_` will have been absent for long enough. kNoDeadline while it is there.
  Deadline gone_at_ = kNoDeadline;
  std::string match_;
};

}  // namespace ptyd::client
