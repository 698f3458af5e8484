#include "supervisor/helpers/keeper/view/home/private_home.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "base/random.h"
#include "base/sandbox_homes.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

constexpr size_t kMaxProjectNameBytes = 32;

// FNV-1a, which is the same in every release. The label decides whether it is the right home.
uint64_t StableHash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

std::string NameOfHome(const std::string& project, const std::string& label) {
  std::string name(BaseName(project).substr(0, kMaxProjectNameBytes));
  std::ranges::replace_if(
      name, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
  return absl::StrCat(name, "-", absl::Hex(StableHash(label), absl::kZeroPad16));
}

absl::Status MakeOwnDirectories(const std::string& path) {
  if (!IsThere(ParentOf(path))) PTYD_RETURN_IF_ERROR(MakeOwnDirectories(ParentOf(path)));
  if (mkdir(path.c_str(), 0700) == 0 || errno == EEXIST) return absl::OkStatus();
  return ErrnoError(errno, path);
}

// If the home is being deleted, this waits for that and makes it anew.
absl::StatusOr<UniqueFd> LockHome(const std::string& directory) {
  for (;;) {
    PTYD_RETURN_IF_ERROR(MakeOwnDirectories(directory));
    PTYD_ASSIGN_OR_RETURN(UniqueFd lock, OpenFile(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (flock(lock.get(), LOCK_SH) < 0) return ErrnoError(errno, directory);
    struct stat locked {};
    struct stat named {};
    if (fstat(lock.get(), &locked) < 0) return ErrnoError(errno, directory);
    if (lstat(directory.c_str(), &named) == 0 && named.st_ino == locked.st_ino) return lock;
  }
}

// Two keepers can get here at once, so the file appears whole.
absl::Status CheckOrWriteLabel(const std::string& path, const std::string& label) {
  if (IsThere(path)) {
    if (ReadSmallFile(path) == label) return absl::OkStatus();
    return absl::FailedPreconditionError(path + " names another profile or project");
  }
  const std::string draft = path + RandomHex(8);
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  PTYD_RETURN_IF_ERROR(WriteAll(file.get(), label));
  return rename(draft.c_str(), path.c_str()) == 0 ? absl::OkStatus() : ErrnoError(errno, path);
}

}  // namespace

absl::StatusOr<PrivateHome> OpenPrivateHome(const RealHome& home, const std::string& profile,
                                            const std::string& project) {
  const std::string wanted = PathFrom(home.path, kSandboxHomesInHome);
  const std::optional<std::string> store = home.Follow(wanted);
  if (!store) {
    return absl::PermissionDeniedError(wanted + " is closed, or behind a link that a sandbox " +
                                       "could have made");
  }
  const std::string label = profile + "\n" + project;
  const std::string directory = PathFrom(*store, NameOfHome(project, label));
  PrivateHome made{.store = *store, .files = PathFrom(directory, kSandboxHomeFiles)};
  PTYD_ASSIGN_OR_RETURN(made.lock, LockHome(directory));
  PTYD_RETURN_IF_ERROR(CheckOrWriteLabel(PathFrom(directory, kSandboxHomeLabel), label));
  PTYD_RETURN_IF_ERROR(MakeOwnDirectories(made.files));
  return made;
}

}  // namespace ptyd
