#include "supervisor/helpers/launch/syscall_filter.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <initializer_list>
#include <memory>

#include "supervisor/helpers/launch/report.h"

namespace ptyd {
namespace {

// clang-format off
constexpr int kForbiddenCalls[] = {
    // Mounts and namespaces.
    SCMP_SYS(mount), SCMP_SYS(umount2), SCMP_SYS(pivot_root), SCMP_SYS(chroot), SCMP_SYS(setns),
    SCMP_SYS(open_tree), SCMP_SYS(move_mount), SCMP_SYS(mount_setattr), SCMP_SYS(fsopen),
    SCMP_SYS(fsconfig), SCMP_SYS(fsmount), SCMP_SYS(fspick), SCMP_SYS(open_by_handle_at),
    // The user's keyrings, which are shared with the outside.
    SCMP_SYS(add_key), SCMP_SYS(request_key), SCMP_SYS(keyctl),
    // Large parts of the kernel that a build does not need.
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(fanotify_init),
    // The machine itself.
    SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module), SCMP_SYS(kexec_load),
    SCMP_SYS(kexec_file_load), SCMP_SYS(reboot), SCMP_SYS(swapon), SCMP_SYS(swapoff),
    SCMP_SYS(acct), SCMP_SYS(quotactl), SCMP_SYS(syslog), SCMP_SYS(iopl), SCMP_SYS(ioperm)};

// These take their arguments in memory, where a filter cannot see them. They fail as if they did
// not exist, which makes libraries fall back on older calls.
constexpr int kOpaqueCalls[] = {
    SCMP_SYS(clone3),
    SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register)};
// clang-format on

void RequireSeccomp(int result) {
  errno = -result;
  RequireForSandbox(result, "filter system calls");
}

void Refuse(scmp_filter_ctx filter, int call, unsigned error,
            std::initializer_list<scmp_arg_cmp> conditions = {}) {
  RequireSeccomp(seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(error), call,
                                        static_cast<unsigned>(conditions.size()),
                                        conditions.begin()));
}

// The kernel ignores the upper half of an int argument, so the filter must too.
scmp_arg_cmp IntEquals(unsigned argument, scmp_datum_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value};
}

// Some families, such as vsock, pay no heed to network namespaces.
void RefuseUnusualFamilies(scmp_filter_ctx filter, int call) {
  for (scmp_datum_t family = 0; family < AF_NETLINK; ++family) {
    if (family == AF_UNIX || family == AF_INET || family == AF_INET6) continue;
    Refuse(filter, call, EAFNOSUPPORT, {{0, SCMP_CMP_EQ, family, 0}});
  }
  Refuse(filter, call, EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
}

void RefuseByArgument(scmp_filter_ctx filter) {
  // Every other kind of namespace needs a capability, which only this one would give.
  const scmp_arg_cmp new_user{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
  Refuse(filter, SCMP_SYS(unshare), EPERM, {new_user});
  Refuse(filter, SCMP_SYS(clone), EPERM, {new_user});
  Refuse(filter, SCMP_SYS(ioctl), EPERM, {IntEquals(1, TIOCSTI)});
  Refuse(filter, SCMP_SYS(ioctl), EPERM, {IntEquals(1, TIOCSETD)});
  // A CPU limit set on another of the user's processes would kill it.
  Refuse(filter, SCMP_SYS(prlimit64), EPERM, {{0, SCMP_CMP_NE, 0, 0}, {2, SCMP_CMP_NE, 0, 0}});
}

}  // namespace

void LoadSyscallFilter() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  RequireSeccomp(filter ? 0 : -ENOMEM);
  RequireSeccomp(seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
  for (const int call : kForbiddenCalls) Refuse(filter.get(), call, EPERM);
  for (const int call : kOpaqueCalls) Refuse(filter.get(), call, ENOSYS);
  RefuseUnusualFamilies(filter.get(), SCMP_SYS(socket));
  RefuseUnusualFamilies(filter.get(), SCMP_SYS(socketpair));
  RefuseByArgument(filter.get());
  RequireSeccomp(seccomp_load(filter.get()));
}

}  // namespace ptyd
