#include "supervisor/helpers/launch/sealed_self.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/paths.h"
#include "base/unique_fd.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {
namespace {

constexpr char kOwnFile[] = "/proc/self/exe";
constexpr int kSeals = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

std::string given_keeper_path;

}  // namespace

void RestartSealedIfChangeable(char** argv) {
  if (argv[1] != nullptr) {
    given_keeper_path = argv[1];
    prctl(PR_SET_NAME, kLauncherProgram);
    return;
  }
  if (!OwnFileIsChangeable()) return;
  // Under a low limit on file sizes the copy fails, which must not end us.
  signal(SIGXFSZ, SIG_IGN);
  const UniqueFd own(open(kOwnFile, O_RDONLY | O_CLOEXEC));
  const UniqueFd copy(memfd_create(kLauncherProgram, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  struct stat status {};
  if (fstat(own.get(), &status) < 0 ||
      sendfile(copy.get(), own.get(), nullptr, static_cast<size_t>(status.st_size)) !=
          status.st_size ||
      fcntl(copy.get(), F_ADD_SEALS, kSeals) < 0) {
    return;
  }
  std::string keeper = KeeperPath();
  const std::array<char*, 3> arguments{argv[0], keeper.data(), nullptr};
  fexecve(copy.get(), arguments.data(), environ);
}

bool OwnFileIsChangeable() {
  struct stat status {};
  struct statvfs mount {};
  if (stat(kOwnFile, &status) < 0 || statvfs(kOwnFile, &mount) < 0) return true;
  if ((mount.f_flag & ST_RDONLY) != 0) return false;
  if (status.st_uid != geteuid() && access(kOwnFile, W_OK) < 0) return false;
  const UniqueFd own(open(kOwnFile, O_RDONLY | O_CLOEXEC));
  const int seals = fcntl(own.get(), F_GET_SEALS);
  return seals < 0 || (seals & kSeals) != kSeals;
}

std::string KeeperPath() {
  return given_keeper_path.empty() ? ProgramPath(kKeeperProgram) : given_keeper_path;
}

}  // namespace ptyd
