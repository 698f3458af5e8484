#include "base/io.h"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "absl/strings/str_cat.h"

namespace ptyd {

absl::StatusOr<UniqueFd> OpenFile(const std::string& path, int flags, mode_t mode) {
  UniqueFd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) return ErrnoError(errno, path);
  return fd;
}

absl::StatusOr<std::string> ReadAll(int fd, size_t limit) {
  std::string content;
  std::array<char, 16384> buffer;
  while (content.size() <= limit) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (count < 0) return ErrnoError(errno, "read");
    if (count == 0) return content;
    content.append(buffer.data(), static_cast<size_t>(count));
  }
  return absl::OutOfRangeError(absl::StrCat("larger than the limit of ", limit, " bytes"));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(path, O_RDONLY | O_NOCTTY));
  absl::StatusOr<std::string> content = ReadAll(fd.get(), limit);
  if (!content.ok()) return Annotate(content.status(), path);
  return content;
}

absl::Status WriteAll(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = write(fd, data.data(), data.size());
    if (count >= 0) {
      data.remove_prefix(static_cast<size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return ErrnoError(errno, "write");
    }
  }
  return absl::OkStatus();
}

absl::Status SetNonBlocking(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0) return ErrnoError(errno, "fcntl");
  return absl::OkStatus();
}

absl::StatusOr<Pipe> MakePipe() {
  std::array<int, 2> fds{};
  if (pipe2(fds.data(), O_CLOEXEC) < 0) return ErrnoError(errno, "pipe");
  return Pipe{UniqueFd(fds[0]), UniqueFd(fds[1])};
}

}  // namespace ptyd
