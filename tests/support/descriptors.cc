#include "tests/support/descriptors.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/check.h"

namespace ptyd::test {

size_t CountFds(pid_t pid) {
  const std::filesystem::directory_iterator fds(absl::StrCat("/proc/", pid, "/fd"));
  return static_cast<size_t>(std::distance(begin(fds), end(fds)));
}

FdLimit::FdLimit(pid_t pid) : pid_(pid) {
  if (prlimit(pid_, RLIMIT_NOFILE, nullptr, &usual_) < 0) Abandon("cannot read RLIMIT_NOFILE");
}

FdLimit::~FdLimit() { EXPECT_EQ(prlimit(pid_, RLIMIT_NOFILE, &usual_, nullptr), 0); }

void FdLimit::Set(rlim_t count) const {
  const rlimit limit{count, usual_.rlim_max};
  if (prlimit(pid_, RLIMIT_NOFILE, &limit, nullptr) < 0) Abandon("cannot set RLIMIT_NOFILE");
}

}  // namespace ptyd::test
