#include "supervisor/helpers/screen/confine.h"

#include <fcntl.h>
#include <grp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>

#include "supervisor/ipc/screen_messages.h"

namespace ptyd::screen {
namespace {

// The kernel's overflow id, which by convention owns nothing.
constexpr uid_t kNobody = 65534;
// Both screens of the largest terminal, full, and a snapshot of them.
constexpr rlim_t kMaxHeapBytes = rlim_t{160} << 20;

void Require(bool succeeded, const char* step) {
  if (succeeded) return;
  std::fprintf(stderr, "ptyd-screen: cannot %s: %s\n", step, std::strerror(errno));
  _exit(1);
}

// The daemon has no right to signal another user's process, yet must be able to end this one even
// if it is stopped or spinning. The signal has the rights of whoever calls this, and in a user
// namespace root's do not reach nobody.
bool TieToLifeline() {
  return fcntl(kLifelineFd, F_SETOWN, getpid()) == 0 &&
         fcntl(kLifelineFd, F_SETSIG, SIGKILL) == 0 && fcntl(kLifelineFd, F_SETFL, O_ASYNC) == 0;
}

// Screens can be replaced. The daemon and people's commands cannot.
bool BeFirstToGoWithoutMemory() {
  constexpr std::string_view kHighest = "1000";
  const int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  return file >= 0 && write(file, kHighest.data(), kHighest.size()) > 0 && close(file) == 0;
}

bool DropRoot() {
  if (geteuid() != 0) return true;
  return setgroups(0, nullptr) == 0 && setresgid(kNobody, kNobody, kNobody) == 0 &&
         setresuid(kNobody, kNobody, kNobody) == 0;
}

bool Cap(int resource, rlim_t value) {
  rlimit limit = {};
  if (getrlimit(resource, &limit) != 0) return false;
  if (limit.rlim_max < value) value = limit.rlim_max;
  limit = {value, value};
  return setrlimit(resource, &limit) == 0;
}

// libseccomp returns its errno.
bool Succeeded(int result) {
  errno = -result;
  return result == 0;
}

bool AllowOnlyWhatIsNeeded() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_KILL_PROCESS),
                                                      seccomp_release);
  const auto allow = [&filter](int call, const scmp_arg_cmp* condition = nullptr) {
    return Succeeded(
        seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, condition ? 1 : 0, condition));
  };
  // Allocators make these calls to tune themselves or to name their memory, and can do without.
  const auto decline = [&filter](int call) {
    return Succeeded(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), call, 0));
  };
  const scmp_arg_cmp own_socket = {0, SCMP_CMP_EQ, kSocketFd, 0};
  const scmp_arg_cmp not_executable = {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0};
  return filter && allow(SCMP_SYS(recvmsg), &own_socket) && allow(SCMP_SYS(sendmsg), &own_socket) &&
         allow(SCMP_SYS(mmap), &not_executable) && allow(SCMP_SYS(mprotect), &not_executable) &&
         allow(SCMP_SYS(munmap)) && allow(SCMP_SYS(mremap)) && allow(SCMP_SYS(brk)) &&
         allow(SCMP_SYS(restart_syscall)) && allow(SCMP_SYS(exit_group)) &&
         allow(SCMP_SYS(close)) && decline(SCMP_SYS(madvise)) && decline(SCMP_SYS(getrandom)) &&
         decline(SCMP_SYS(sysinfo)) && decline(SCMP_SYS(sched_getaffinity)) &&
         decline(SCMP_SYS(prctl)) && Succeeded(seccomp_load(filter.get()));
}

}  // namespace

void ConfineOrExit() {
  Require(BeFirstToGoWithoutMemory(), "raise its OOM score");
  closefrom(STDERR_FILENO + 1);
  Require(DropRoot(), "become nobody");
  Require(TieToLifeline(), "tie its life to the daemon's");
  // Otherwise any process of the same user could read the screen through ptrace.
  Require(prctl(PR_SET_DUMPABLE, 0) == 0, "hide its memory");
  Require(Cap(RLIMIT_DATA, kMaxHeapBytes) && Cap(RLIMIT_CORE, 0), "cap its memory");
  Require(AllowOnlyWhatIsNeeded(), "load its system call filter");
  close(STDERR_FILENO);
}

}  // namespace ptyd::screen
