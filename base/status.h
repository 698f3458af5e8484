#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// ptyd reports failure with absl::Status and absl::StatusOr. These helpers keep a system call's
// errno with a status, and the macros pass an error up to the caller.
namespace ptyd {

// "<what>: No such file or directory (ENOENT)", with the matching code and the errno attached.
absl::Status ErrnoError(int error, std::string_view what);

// The errno attached to `status`, or 0.
int ErrnoOf(const absl::Status& status);
absl::Status WithErrno(absl::Status status, int error);

// `status` with "<context>: " before its message. Code and payloads stay.
absl::Status Annotate(const absl::Status& status, std::string_view context);

// Debian 12's Abseil has a string_view of its own, which converts to and from nothing.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

}  // namespace ptyd

#define PTYD_RETURN_IF_ERROR(expression)                                                \
  do {                                                                                  \
    if (absl::Status ptyd_status = (expression); !ptyd_status.ok()) return ptyd_status; \
  } while (false)

// PTYD_ASSIGN_OR_RETURN(UniqueFd fd, Open(path));
#define PTYD_ASSIGN_OR_RETURN(target, ...) \
  PTYD_ASSIGN_OR_RETURN_AS(PTYD_CONCAT(ptyd_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `result` and `target` are declarations.
#define PTYD_ASSIGN_OR_RETURN_AS(result, target, ...) \
  auto result = (__VA_ARGS__);                        \
  if (!result.ok()) return result.status();           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define PTYD_CONCAT(a, b) PTYD_CONCAT_EXPANDED(a, b)
#define PTYD_CONCAT_EXPANDED(a, b) a##b
