// ptyd-launch is the first program of every session. It takes the terminal, applies the profile's
// rules, joins its sandbox, and ends by becoming the command. Launch(), at the bottom, has the
// steps.
//
// Runs as: the session's user, from its first instruction. So every path that a client names is
// opened with that user's rights, and never with root's.
//
// supervisor/ipc/launch_messages.h says how it is started and how it answers.

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "supervisor/helpers/launch/inherit.h"
#include "supervisor/helpers/launch/order.h"
#include "supervisor/helpers/launch/program.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/helpers/launch/sandbox.h"
#include "supervisor/helpers/launch/sealed_self.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

void LeadSession(const ReceivedOrder& order) {
  if (getsid(0) != getpid()) Require(setsid(), "cannot start a session");
  if (!order.pipes) Require(ioctl(STDIN_FILENO, TIOCSCTTY, 0), "cannot take the terminal");
}

// The keeper checks the directory from which a sandbox is made. Any other need only be in its view.
void StartInSandbox(ReceivedOrder& order) {
  const LaunchRecord& record = order.record;
  if (record.trial) return JoinSandbox(order, "");
  if (record.from_inside) {
    JoinSandbox(order, "");
    return EnterDirectory(record);
  }
  EnterDirectory(record);
  const std::string directory =
      AdmitDirectory(record, {.home = record.rules.home, .directories = record.rules.directories});
  const auto outside = IdentityOf(".");
  JoinSandbox(order, directory);
  if (chdir(directory.c_str()) == 0 && outside && IdentityOf(".") == outside) return;
  const std::string& name = record.sandbox_name;
  FailLaunch(LaunchReport::kBadDirectory, 0,
             directory + " is outside the view of the sandbox" + (name.empty() ? "" : " ") + name);
}

void StartUnconfined(const LaunchRecord& record) {
  if (record.trial) return;
  EnterDirectory(record);
  if (!record.rules.directories.empty()) AdmitDirectory(record, record.rules);
}

[[noreturn]] void Launch() {
  ReceivedOrder order = ReceiveOrder();
  LaunchRecord& record = order.record;
  AdoptLoginUid(record.inheritance);
  const ProgramList programs(record.rules);
  record.rules.sandbox ? StartInSandbox(order) : StartUnconfined(record);
  LeadSession(order);
  if (record.trial) {
    AdoptLimits(record.inheritance);
    EndTrial();
  }
  umask(record.umask);
  ExecuteProgram(record, programs);
}

}  // namespace
}  // namespace ptyd

int main(int /*argc*/, char** argv) {
  ptyd::RestartSealedIfChangeable(argv);
  ptyd::Launch();
}
