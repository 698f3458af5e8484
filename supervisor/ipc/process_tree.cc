#include "supervisor/ipc/process_tree.h"

#include <filesystem>
#include <fstream>
#include <string>

namespace ptyd {
namespace {

void AppendChildren(pid_t parent, std::vector<pid_t>& pids) {
  std::error_code gone;
  std::filesystem::directory_iterator thread("/proc/" + std::to_string(parent) + "/task", gone);
  for (; thread != end(thread); thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (pid_t child = 0; children >> child;) pids.push_back(child);
  }
}

}  // namespace

std::vector<pid_t> DescendantsOf(pid_t ancestor) {
  std::vector<pid_t> pids;
  AppendChildren(ancestor, pids);
  for (size_t next = 0; next < pids.size(); ++next) AppendChildren(pids[next], pids);
  return pids;
}

}  // namespace ptyd
