#include "supervisor/helpers/reaper/sandbox_orphans.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <string>

#include "supervisor/ipc/process_tree.h"

namespace ptyd::reaper {
namespace {

std::string MountNamespaceOf(pid_t pid) { return "/proc/" + std::to_string(pid) + "/ns/mnt"; }

}  // namespace

SandboxOrphans::SandboxOrphans(pid_t init, pid_t command)
    : init_(init), mounts_(open(MountNamespaceOf(command).c_str(), O_RDONLY | O_CLOEXEC)) {}

std::vector<pid_t> SandboxOrphans::List() const {
  struct stat ours {};
  if (fstat(mounts_.get(), &ours) < 0) return {};
  std::vector<pid_t> pids = DescendantsOf(init_);
  std::erase_if(pids, [&ours](pid_t pid) {
    struct stat theirs {};
    return stat(MountNamespaceOf(pid).c_str(), &theirs) < 0 || theirs.st_ino != ours.st_ino;
  });
  return pids;
}

}  // namespace ptyd::reaper
