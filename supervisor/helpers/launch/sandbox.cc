#include "supervisor/helpers/launch/sandbox.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/unique_fd.h"
#include "supervisor/helpers/launch/hand_over.h"
#include "supervisor/helpers/launch/landlock.h"
#include "supervisor/helpers/launch/own_keeper.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/helpers/launch/sealed_self.h"
#include "supervisor/helpers/launch/syscall_filter.h"
#include "supervisor/ipc/keeper_messages.h"

namespace ptyd {
namespace {

keeper::Welcome AwaitWelcome(UniqueFd socket, UniqueFd& init) {
  const ipc::PacketSocket channel(std::move(socket), ipc::Blocking::kYes);
  keeper::MessageBuffer buffer;
  auto welcome = ipc::DecodePacket<keeper::Welcome>(channel.ReceivePacket(buffer, {&init, 1}));
  if (welcome.status != ipc::Arrival::kMessage || !init) {
    FailLaunch(LaunchReport::kCannotConfine, 0, "the sandbox has ended");
  }
  return std::move(welcome.message);
}

// Standard input itself cannot be cloned: it was opened in another mount namespace.
UniqueFd CloneOwnTerminal() {
  struct stat ours {};
  struct stat found {};
  RequireForSandbox(fstat(STDIN_FILENO, &ours), "examine the terminal");
  const std::string path = "/dev/pts/" + std::to_string(minor(ours.st_rdev));
  UniqueFd tree(open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC));
  if (fstat(tree.get(), &found) < 0 || found.st_dev != ours.st_dev || found.st_ino != ours.st_ino) {
    FailLaunch(LaunchReport::kCannotConfine, 0, "the sandbox cannot find its terminal in /dev/pts");
  }
  return tree;
}

// The sandbox's /dev/pts does not hold our terminal, so that gets a name where ttyname(3) looks.
// For this, each session has its own copy of the sandbox's mounts.
void EnterNamespaces(int init, int namespaces, bool has_terminal) {
  RequireForSandbox(setns(init, CLONE_NEWUSER), "be joined");
  RequireForSandbox(unshare(CLONE_NEWNS), "make a mount namespace");
  const UniqueFd terminal = has_terminal ? CloneOwnTerminal() : UniqueFd();
  RequireForSandbox(setns(init, namespaces & ~CLONE_NEWUSER), "be joined");
  RequireForSandbox(unshare(CLONE_NEWNS), "make a mount namespace");
  if (!has_terminal) return;
  RequireForSandbox(
      move_mount(terminal.get(), "", AT_FDCWD, "/dev/console", MOVE_MOUNT_F_EMPTY_PATH), "mount",
      "/dev/console");
}

void DropCapabilities() {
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

void ChangeVariables(const std::vector<std::string>& changes, std::vector<std::string>& env) {
  for (const std::string& change : changes) {
    const std::string prefix = change.substr(0, change.find('=')) + "=";
    std::erase_if(env, [&](const std::string& variable) { return variable.starts_with(prefix); });
    if (change.starts_with(prefix)) env.push_back(change);
  }
}

// Gives the welcome, and leaves no descriptor open that leads outside.
keeper::Welcome MoveInside(ReceivedOrder& order, const std::string& directory) {
  const LaunchRecord& record = order.record;
  const bool shared = !record.sandbox_name.empty();
  UniqueFd init;
  keeper::Welcome welcome = AwaitWelcome(
      shared ? std::move(order.fds[kSandboxFd]) : RunOwnKeeper(record, directory), init);
  std::optional<HandOver> hand_over;
  if (record.may_hand_over) hand_over.emplace(std::move(order.first_output));
  EnterNamespaces(init.get(), welcome.namespaces, !order.pipes);
  if (hand_over) hand_over->ContinueInChild(shared ? welcome.init : 0);
  return welcome;
}

}  // namespace

void JoinSandbox(ReceivedOrder& order, const std::string& directory) {
  if (OwnFileIsChangeable()) {
    FailLaunch(LaunchReport::kCannotConfine, 0,
               "the sandbox could change ptyd-launch, which its user can write and cannot run from "
               "memory; check vm.memfd_noexec and the limit on file sizes");
  }
  const keeper::Welcome welcome = MoveInside(order, directory);
  RequireForSandbox(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  if (welcome.landlock) EnterLandlockDomain(welcome.namespaces, welcome.socket_paths);
  LoadSyscallFilter();
  // Until now, the capabilities have kept the sandbox's other processes from tracing us. This does
  // so until the exec.
  RequireForSandbox(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "forbid tracing");
  DropCapabilities();
  ChangeVariables(welcome.variables, order.record.env);
}

}  // namespace ptyd
