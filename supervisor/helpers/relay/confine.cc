#include "supervisor/helpers/relay/confine.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>

#include "base/unique_fd.h"
#include "supervisor/ipc/landlock_abi.h"

namespace ptyd::relay {
namespace {

// Every connection with the longest hello or line, in a string that has just doubled.
constexpr rlim_t kMaxRelayHeapBytes = rlim_t{384} << 20;

// To `value`, or as near as the hard limit allows.
bool SetLimit(int resource, rlim_t value) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, value);
  return setrlimit(resource, &limit) == 0;
}

// Root's sandboxes have keepers too.
bool DropCapabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return syscall(SYS_capset, &header, none.data()) == 0;
}

// A second wall, where the kernel has one. The filter below already forbids all of this.
bool EnterEmptyLandlockDomain() {
  constexpr long kAbiWithTcp = 4;
  constexpr uint64_t kFileAccessOfFirstAbi = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
  constexpr uint64_t kBindAndConnect = 0b11;
  constexpr uint64_t kAbstractSocketsAndSignals = 0b11;
  const long abi = LandlockAbi();
  if (abi < 1) return true;
  // landlock_ruleset_attr, with the fields that Debian 12's headers lack.
  const std::array<uint64_t, 3> handled{kFileAccessOfFirstAbi,
                                        abi >= kAbiWithTcp ? kBindAndConnect : 0,
                                        abi >= kAbiWithScopes ? kAbstractSocketsAndSignals : 0};
  const UniqueFd ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, handled.data(), sizeof handled, 0)));
  return ruleset && syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0;
}

bool AllowOnlyCarrying() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_KILL_PROCESS),
                                                      seccomp_release);
  int result = filter ? 0 : -ENOMEM;
  const auto add = [&](uint32_t action, int call, std::initializer_list<scmp_arg_cmp> only) {
    if (result != 0) return;
    result = seccomp_rule_add_array(filter.get(), action, call, static_cast<unsigned>(only.size()),
                                    only.begin());
  };
  const auto allow = [&](int call, std::initializer_list<scmp_arg_cmp> only = {}) {
    add(SCMP_ACT_ALLOW, call, only);
  };
  for (const int call :
       {SCMP_SYS(epoll_pwait), SCMP_SYS(epoll_ctl), SCMP_SYS(splice), SCMP_SYS(recvfrom),
        SCMP_SYS(shutdown), SCMP_SYS(pipe2), SCMP_SYS(close), SCMP_SYS(munmap), SCMP_SYS(mremap),
        SCMP_SYS(brk), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group)}) {
    allow(call);
  }
  // MSG_FASTOPEN would connect.
  allow(SCMP_SYS(sendto), {{3, SCMP_CMP_EQ, 0, 0}});
  allow(SCMP_SYS(sendmsg),
        {{0, SCMP_CMP_EQ, STDIN_FILENO, 0}, {2, SCMP_CMP_MASKED_EQ, MSG_FASTOPEN, 0}});
  allow(SCMP_SYS(recvmsg), {{0, SCMP_CMP_EQ, STDIN_FILENO, 0}});
  allow(SCMP_SYS(setsockopt), {{1, SCMP_CMP_EQ, SOL_SOCKET, 0}, {2, SCMP_CMP_EQ, SO_LINGER, 0}});
  allow(SCMP_SYS(fcntl), {{1, SCMP_CMP_EQ, F_SETPIPE_SZ, 0}});
  allow(SCMP_SYS(mmap), {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}});
  allow(SCMP_SYS(mprotect), {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}});
  // Allocators make these calls to tune themselves or to name their memory, and can do without.
  for (const int call : {SCMP_SYS(madvise), SCMP_SYS(getrandom), SCMP_SYS(sysinfo),
                         SCMP_SYS(sched_getaffinity), SCMP_SYS(prctl), SCMP_SYS(openat)}) {
    add(SCMP_ACT_ERRNO(ENOSYS), call, {});
  }
  if (result == 0) result = seccomp_load(filter.get());
  errno = -result;
  return result == 0;
}

}  // namespace

std::string Confine() {
  const auto failed = [](const std::string& step) { return step + ": " + std::strerror(errno); };
  if (!DropCapabilities() || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
    return failed("drop its privileges");
  // Otherwise any process of the same user could take its sockets.
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return failed("hide its memory");
  if (!SetLimit(RLIMIT_DATA, kMaxRelayHeapBytes) || !SetLimit(RLIMIT_NOFILE, RLIM_INFINITY))
    return failed("set its limits");
  if (!EnterEmptyLandlockDomain()) return failed("use Landlock");
  if (!AllowOnlyCarrying()) return failed("load its system call filter");
  return "";
}

}  // namespace ptyd::relay
