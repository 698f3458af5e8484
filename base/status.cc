#include "base/status.h"

#include <cstring>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace ptyd {
namespace {

constexpr char kErrnoPayload[] = "ptyd/errno";

}  // namespace

absl::Status ErrnoError(int error, std::string_view what) {
  const char* name = strerrorname_np(error);
  if (error == 0 || name == nullptr) {
    return absl::UnknownError(absl::StrCat(ToAbsl(what), ": error ", error));
  }
  const std::string message =
      absl::StrCat(ToAbsl(what), ": ", strerrordesc_np(error), " (", name, ")");
  return WithErrno(absl::Status(absl::ErrnoToStatusCode(error), message), error);
}

int ErrnoOf(const absl::Status& status) {
  int error = 0;
  const auto payload = status.GetPayload(kErrnoPayload);
  return payload && absl::SimpleAtoi(std::string(*payload), &error) ? error : 0;
}

absl::Status WithErrno(absl::Status status, int error) {
  status.SetPayload(kErrnoPayload, absl::Cord(absl::StrCat(error)));
  return status;
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  absl::Status annotated(status.code(), absl::StrCat(ToAbsl(context), ": ", status.message()));
  status.ForEachPayload(
      [&](absl::string_view url, const absl::Cord& value) { annotated.SetPayload(url, value); });
  return annotated;
}

}  // namespace ptyd
