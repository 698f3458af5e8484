#include "supervisor/helpers/keeper/view/host_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include "absl/strings/str_replace.h"
#include "base/io.h"
#include "supervisor/ipc/launch_rules.h"
#include "supervisor/ipc/rule_path.h"

namespace ptyd {
namespace {

bool IsDirectoryEntry(DIR* directory, const dirent& entry) {
  if (entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat status {};
  return fstatat(dirfd(directory), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(status.st_mode);
}

}  // namespace

std::optional<std::string> ReadSmallFile(const std::string& path) {
  // Merely opening a device can have an effect, so the type is checked on a handle that is not
  // open.
  const UniqueFd handle(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (fstat(handle.get(), &status) < 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto file =
      OpenFile("/proc/self/fd/" + std::to_string(handle.get()), O_RDONLY | O_NONBLOCK);
  if (!file.ok()) return std::nullopt;
  absl::StatusOr<std::string> text = ReadAll(file->get(), kMaxSmallFileBytes);
  return text.ok() ? std::optional(*std::move(text)) : std::nullopt;
}

int ForEachEntry(const std::string& directory, const EntryVisitor& visit) {
  open_how how{.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const long fd = syscall(SYS_openat2, AT_FDCWD, directory.c_str(), &how, sizeof how);
  if (fd < 0) return errno;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(fdopendir(static_cast<int>(fd)), closedir);
  if (!stream) return errno;
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) return errno;
    const std::string_view name = entry->d_name;
    if (name != "." && name != ".." && !visit(name, IsDirectoryEntry(stream.get(), *entry)))
      return 0;
  }
}

std::vector<std::string> Matches(const std::string& directory, const std::string& pattern) {
  const std::string plain =
      absl::StrReplaceAll(directory, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(PathFrom(plain, pattern).c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

bool IsThere(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

std::string PathFrom(const std::string& directory, std::string_view path) {
  // A C program's path ends at a NUL, and the kernel refuses one that is longer than this.
  path = path.substr(0, std::min<size_t>(path.find('\0'), PATH_MAX));
  return path.starts_with('/') ? std::string(path) : directory + "/" + std::string(path);
}

std::string Followed(const std::string& path) {
  return ResolveRulePath(path, "", Links::kAll).path;
}

std::string ParentOf(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

bool IsWithinAny(std::string_view path, const std::vector<std::string>& directories) {
  return std::ranges::any_of(directories,
                             [path](const std::string& top) { return IsWithin(path, top); });
}

}  // namespace ptyd
