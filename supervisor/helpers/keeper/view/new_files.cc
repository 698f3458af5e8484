#include "supervisor/helpers/keeper/view/new_files.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/io.h"
#include "supervisor/helpers/keeper/view/host_files.h"

namespace ptyd {
namespace {

UniqueFd MakeParentOf(const std::string& path) {
  MakeMountPoint(ParentOf(path), true);
  return TryOpenWithoutLinks(ParentOf(path));
}

const char* LastNameOf(const std::string& path) { return path.c_str() + path.rfind('/') + 1; }

}  // namespace

UniqueFd TryOpenWithoutLinks(const std::string& path, uint64_t flags) {
  open_how how{.flags = O_PATH | O_CLOEXEC | flags, .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
  return UniqueFd(static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

void MakeMountPoint(const std::string& path, bool directory) {
  if (TryOpenWithoutLinks(path) || errno != ENOENT) return;
  if (directory) {
    mkdirat(MakeParentOf(path).get(), LastNameOf(path), 0755);
  } else {
    MakeNewFile(path, "");
  }
}

bool MakeNewFile(const std::string& path, std::string_view text) {
  const UniqueFd file(openat(MakeParentOf(path).get(), LastNameOf(path),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  return file && WriteAll(file.get(), text).ok();
}

bool MakeNewLink(const std::string& path, const std::string& target) {
  return symlinkat(target.c_str(), MakeParentOf(path).get(), LastNameOf(path)) == 0;
}

}  // namespace ptyd
