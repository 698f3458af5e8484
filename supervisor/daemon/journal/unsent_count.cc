#include "supervisor/daemon/journal/unsent_count.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>

#include "base/io.h"

namespace ptyd {

absl::StatusOr<UnsentCount> OpenUnsentCount(const std::string& path) {
  constexpr size_t kSize = sizeof(UnsentCount::element_type);
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600));
  // Otherwise a full file system would show as SIGBUS.
  if (const int error = posix_fallocate(file.get(), 0, kSize)) return ErrnoError(error, path);
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return ErrnoError(errno, path);
  return UnsentCount(static_cast<UnsentCount::element_type*>(memory),
                     [](void* mapped) { munmap(mapped, kSize); });
}

}  // namespace ptyd
