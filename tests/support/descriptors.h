#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstddef>

namespace ptyd::test {

size_t CountFds(pid_t pid);

// Sets the soft RLIMIT_NOFILE of a process, and puts the old one back when it is destroyed.
class FdLimit {
 public:
  explicit FdLimit(pid_t pid);
  FdLimit(const FdLimit&) = delete;
  FdLimit& operator=(const FdLimit&) = delete;
  ~FdLimit();

  void Set(rlim_t count) const;

 private:
  pid_t pid_;
  rlimit usual_{};
};

}  // namespace ptyd::test
