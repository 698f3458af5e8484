#include "client/command_line/password_agent.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "base/io.h"
#include "base/subprocess.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

constexpr size_t kMaxCgroupFileBytes = 65'536;

pid_t password_agent = 0;

// setpriv has it end with us, however we end. It talks to the person through /dev/tty, and closes
// its output once it is ready.
std::vector<std::string> PasswordAgentCommand() {
  std::vector<std::string> command = {"setpriv", "--pdeathsig=TERM", "pkttyagent", "--notify-fd=1",
                                      "--process=" + std::to_string(getpid())};
  // A desktop's agent comes first. But polkit ignores a fallback for a process that belongs to no
  // login, such as one in a session of the system's ptyd.
  const std::string cgroups = ReadFile("/proc/self/cgroup", kMaxCgroupFileBytes).value_or("");
  if (cgroups.find(":/user.slice/") != std::string::npos) command.emplace_back("--fallback");
  return command;
}

}  // namespace

void StartPasswordAgent() {
  if (geteuid() == 0 || tcgetpgrp(STDIN_FILENO) != getpgrp()) return;
  absl::StatusOr<Pipe> ready = MakePipe();
  if (!ready.ok()) return;
  const Subprocess agent = StartSubprocess(
      {.argv = PasswordAgentCommand(), .output = ready->write_end.get(), .isolated = false});
  if (agent.error != 0) return;
  password_agent = agent.pid;
  ready->write_end.Reset();
  ReadAll(ready->read_end.get(), 0).IgnoreError();
}

absl::StatusOr<uid_t> TakeUidOption(const std::string& user, const ConnectOptions& connect) {
  absl::StatusOr<uid_t> uid = ParseUser(user, connect.endpoint);
  if (!uid.ok()) return Annotate(uid.status(), "--uid");
  // With --all-users there is one already.
  if (*uid != geteuid() && !connect.all_users && !connect.no_ask_password &&
      connect.endpoint.host.empty()) {
    StartPasswordAgent();
  }
  return uid;
}

void StopPasswordAgent() {
  const pid_t agent = std::exchange(password_agent, 0);
  if (agent == 0) return;
  kill(agent, SIGTERM);
  kill(agent, SIGCONT);
  TEMP_FAILURE_RETRY(waitpid(agent, nullptr, 0));
}

}  // namespace ptyd::cli
