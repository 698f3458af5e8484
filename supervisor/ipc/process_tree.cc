#include "supervisor/ipc/process_tree.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ptyd {
namespace {

std::filesystem::path ProcPath(pid_t pid) { return "/proc/" + std::to_string(pid); }

void AppendChildren(pid_t parent, std::vector<pid_t>& pids) {
  std::error_code gone;
  std::filesystem::directory_iterator thread(ProcPath(parent) / "task", gone);
  for (; thread != end(thread); thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (pid_t child = 0; children >> child;) pids.push_back(child);
  }
}

void ResetSignalsAndSession(posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // sigfillset leaves out the C library's own two, which posix_spawn would then set to be ignored.
  std::memset(&signals, 0xff, sizeof(signals));
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
}

void KeepOnly(int input, int output, posix_spawn_file_actions_t& actions) {
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output < 0 ? STDERR_FILENO : output, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, "/");
}

}  // namespace

Child StartClean(std::vector<std::string> argv, int input, int output) {
  std::vector<char*> pointers(argv.size() + 1);
  for (size_t i = 0; i < argv.size(); ++i) pointers[i] = argv[i].data();
  std::array<char*, 1> no_environment{};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  ResetSignalsAndSession(attributes);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  KeepOnly(input, output, actions);
  Child child;
  child.error = posix_spawn(&child.pid, argv[0].c_str(), &actions, &attributes, pointers.data(),
                            no_environment.data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return child;
}

std::vector<pid_t> DescendantsOf(pid_t ancestor) {
  std::vector<pid_t> pids;
  AppendChildren(ancestor, pids);
  for (size_t next = 0; next < pids.size(); ++next) AppendChildren(pids[next], pids);
  return pids;
}

uint64_t CpuMicros(pid_t pid) {
  // In proc_pid_stat(5), the four times are fields 14 to 17, and the name is field 2.
  constexpr int kFieldsBeforeTimes = 11;
  constexpr int kTimeFields = 4;
  std::string stat;
  std::getline(std::ifstream(ProcPath(pid) / "stat"), stat, '\0');
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < kFieldsBeforeTimes; ++i) fields >> skipped;
  uint64_t total = 0;
  uint64_t ticks = 0;
  for (int i = 0; i < kTimeFields && fields >> ticks; ++i) total += ticks;
  return total * 1'000'000 / static_cast<uint64_t>(sysconf(_SC_CLK_TCK));
}

}  // namespace ptyd
