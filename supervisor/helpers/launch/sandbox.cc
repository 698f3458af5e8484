#include "supervisor/helpers/launch/sandbox.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>

#include "base/unique_fd.h"
#include "supervisor/helpers/launch/file_view.h"
#include "supervisor/helpers/launch/landlock.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/helpers/launch/syscall_filter.h"

namespace ptyd {
namespace {

void WriteProcFile(const char* path, std::string_view text) {
  const UniqueFd file(RequireForSandbox(open(path, O_WRONLY | O_CLOEXEC), "open", path));
  RequireForSandbox(write(file.get(), text.data(), text.size()), "write", path);
}

std::string MapToItself(unsigned id) {
  return std::to_string(id) + " " + std::to_string(id) + " 1";
}

// The user namespace is also what closes /proc/PID/root and ptrace on the user's other processes.
// The network namespace is made here because systemd skips PrivateNetwork= where it cannot apply
// it.
void EnterNamespaces(bool network) {
  const std::string uid_map = MapToItself(getuid());
  const std::string gid_map = MapToItself(getgid());
  RequireForSandbox(unshare(CLONE_NEWUSER), "make a user namespace (are they turned off?)");
  WriteProcFile("/proc/self/setgroups", "deny");
  WriteProcFile("/proc/self/uid_map", uid_map);
  WriteProcFile("/proc/self/gid_map", gid_map);
  RequireForSandbox(unshare(CLONE_NEWNS | CLONE_NEWIPC), "make mount and IPC namespaces");
  if (!network) RequireForSandbox(unshare(CLONE_NEWNET), "make a network namespace");
}

// So that a test suite can reach a server that it started itself.
void BringUpLoopback() {
  const UniqueFd any(RequireForSandbox(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open lo"));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ);
  request.ifr_flags = IFF_UP;
  RequireForSandbox(ioctl(any.get(), SIOCSIFFLAGS, &request), "bring up lo");
}

void DropPrivileges() {
  RequireForSandbox(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  // Without this, a command that root runs would get its capabilities back at the exec.
  RequireForSandbox(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED, 0, 0, 0),
                    "make root ordinary");
  for (unsigned long bit = 0; prctl(PR_CAPBSET_READ, bit, 0, 0, 0) >= 0; ++bit) {
    RequireForSandbox(prctl(PR_CAPBSET_DROP, bit, 0, 0, 0), "drop capabilities");
  }
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  RequireForSandbox(syscall(SYS_capset, &header, none.data()), "drop capabilities");
}

}  // namespace

void EnterSandbox(const LaunchRules& rules, const std::string& directory) {
  if (!rules.sandbox) return;
  // Planned first: inside the user namespace, root's files no longer look like root's.
  const FileView view = PlanFileView(rules, directory);
  EnterNamespaces(rules.sandbox->network);
  if (!rules.sandbox->network) BringUpLoopback();
  EnterFileView(view);
  DropPrivileges();
  if (rules.sandbox->landlock) EnterLandlockDomain(view.writable);
  LoadSyscallFilter();
}

}  // namespace ptyd
