// ptyd-keeper makes a sandbox, and serves it from outside. It is the only program that makes a user
// namespace, so it alone needs leave to where AppArmor restricts that.
//
// Runs as: the sandbox's user.
//
//   ptyd-keeper ┬─ init (pid 1 inside)
//               └─ ptyd-relay, if the policy lets anything cross the sandbox's edge
//   systemd ────── each session's command, which its launcher put inside
//
// A shared sandbox's keeper is the command of a session of its own. A launcher that needs a sandbox
// for itself alone runs one too, which exits as soon as the sandbox is made.
// supervisor/ipc/keeper_messages.h has what it is told.

#include <sys/socket.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "supervisor/helpers/keeper/init.h"
#include "supervisor/helpers/keeper/keeper.h"
#include "supervisor/helpers/keeper/network/network.h"
#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/helpers/keeper/view/workplace.h"
#include "supervisor/helpers/launch/inherit.h"
#include "supervisor/helpers/launch/order.h"
#include "supervisor/helpers/launch/report.h"

namespace ptyd {
namespace {

// Planned outside: inside the user namespace, root's files no longer look like root's.
FileView PlanView(const LaunchRecord& record, Workplace& workplace) {
  if (record.trial) return PlanFileView(record.rules, "");
  EnterDirectory(record);
  return PlanWorkplace(record, AdmitDirectory(record, record.rules), workplace);
}

// Init binds it, and the keeper listens on it. So a client sees the keeper's uid as its peer.
UniqueFd MakeInnerListener(const LaunchRecord& record) {
  if (record.sandbox_name.empty() || !record.rules.sandbox || !record.rules.sandbox->sessions) {
    return {};
  }
  return UniqueFd(RequireForSandbox(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                                    "make its inner socket"));
}

int RunKeeper() {
  ReceivedOrder order = ReceiveOrder();
  MadeSandbox sandbox{.record = std::move(order.record)};
  const LaunchRecord& record = sandbox.record;
  AdoptLoginUid(record.inheritance);
  sandbox.view = PlanView(record, sandbox.workplace);
  UniqueFd inner_listener = MakeInnerListener(record);
  sandbox.view.inner_socket = inner_listener.get();
  sandbox.init = StartInit(record, sandbox.view);
  if (record.sandbox_name.empty()) {
    if (record.rules.sandbox)
      network::TryOut(record.rules.sandbox->reach, sandbox.init.pidfd.get());
    sandbox.Welcome(std::move(order.fds[kSandboxFd]));
    ReportReady();
    return EXIT_SUCCESS;
  }
  if (inner_listener) RequireForSandbox(listen(inner_listener.get(), SOMAXCONN), "listen");
  Keeper keeper(sandbox, std::move(order.fds[kSandboxFd]), std::move(inner_listener));
  // Sessions that are started from inside inherit the keeper's limits.
  AdoptLimits(record.inheritance);
  ReportReady();
  return keeper.Run();
}

}  // namespace
}  // namespace ptyd

int main() { return ptyd::RunKeeper(); }
