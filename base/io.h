#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"

namespace ptyd {

// open(2), always close-on-exec. The error names the path.
absl::StatusOr<UniqueFd> OpenFile(const std::string& path, int flags, mode_t mode = 0);

// Reads to the end. More than `limit` bytes is an error.
absl::StatusOr<std::string> ReadAll(int fd, size_t limit);
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

// Writes all of `data`, waiting for room even if `fd` is non-blocking.
absl::Status WriteAll(int fd, std::string_view data);

absl::Status SetNonBlocking(int fd);

struct Pipe {
  UniqueFd read_end;
  UniqueFd write_end;
};
absl::StatusOr<Pipe> MakePipe();

}  // namespace ptyd
