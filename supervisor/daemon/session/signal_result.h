#pragma once

#include <cerrno>
#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "proto/errors.h"

namespace ptyd {

// The answer to a request for a signal, given how many processes got it and for how many the kernel
// refused it. It is the same in every mode.
inline absl::Status SignalResult(size_t sent, size_t refused) {
  if (sent + refused == 0) return MakeError(wire::Error::SESSION_ENDED, "the command has ended");
  if (refused == 0) return absl::OkStatus();
  const std::string what = sent == 0
                               ? "cannot signal a process that has become another user"
                               : absl::StrCat("signalled only ", sent, " of ", sent + refused,
                                              " processes, as the rest have become another user");
  return WithReason(wire::Error::DENIED, ErrnoError(EPERM, what));
}

}  // namespace ptyd
