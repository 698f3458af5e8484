#include "supervisor/daemon/session/terminal/proc_task.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/fsuid.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ptyd {
namespace {

constexpr size_t kMaxProcFileBytes = 4096;

}  // namespace

// Without CAP_SYS_PTRACE the kernel tells only a reader whose file ids are the process's. They are
// this thread's alone.
class ProcTask::BorrowedIds {
 public:
  explicit BorrowedIds(const ProcTask& task) : borrowed_(geteuid() == 0) {
    if (!borrowed_) return;
    own_gid_ = setfsgid(static_cast<gid_t>(task.Number("\nGid:\t")));
    own_uid_ = setfsuid(static_cast<uid_t>(task.Number("\nUid:\t")));
  }
  BorrowedIds(const BorrowedIds&) = delete;
  BorrowedIds& operator=(const BorrowedIds&) = delete;
  ~BorrowedIds() {
    if (!borrowed_) return;
    setfsuid(own_uid_);
    setfsgid(own_gid_);
  }

 private:
  const bool borrowed_;
  uid_t own_uid_ = 0;
  gid_t own_gid_ = 0;
};

// Not from `stat`, which would wait for a process that is stuck in an exec.
ProcTask::ProcTask(pid_t id) : id_(id), status_('\n' + ReadFile("status")) {}

std::optional<std::string> ProcTask::WaitChannel() const {
  const BorrowedIds ids(*this);
  std::string channel = ReadFile("wchan");
  if (channel != "0") return channel;
  // This link takes the same right. With it, "0" is a task that has yet to leave the processor.
  char target = 0;
  if (readlink(PathOf("ns/pid").c_str(), &target, 1) == 1) return std::nullopt;
  return "";
}

bool ProcTask::StillAsleep() const {
  const ProcTask now(id_);
  return now.InState('S') && now.switches() == switches();
}

void ProcTask::AppendChildren(std::vector<pid_t>& ids, size_t limit) const {
  const std::string list = ReadFile(absl::StrCat("task/", id_, "/children"));
  const char* const end = list.data() + list.size();
  for (const char* next = list.data(); next < end && ids.size() < limit; ++next) {
    pid_t child = 0;
    next = std::from_chars(next, end, child).ptr;
    if (std::ranges::count(ids, child) == 0) ids.push_back(child);
  }
}

void ProcTask::AppendThreads(std::vector<pid_t>& ids, size_t limit) const {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(PathOf("task"), error), end;
       !error && entry != end && ids.size() < limit; entry.increment(error)) {
    pid_t thread = 0;
    if (absl::SimpleAtoi(entry->path().filename().string(), &thread) && thread != id_)
      ids.push_back(thread);
  }
}

std::optional<ProcTask::Terminal> ProcTask::OpenTerminal() const {
  // After the name come the state, the parent, the group, the session, and these two.
  const std::string stat = ReadFile("stat");
  const std::vector<std::string> fields = absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ');
  uint32_t device = 0;
  pid_t foreground = 0;
  if (fields.size() < 7 || !absl::SimpleAtoi(fields[5], &device) ||
      !absl::SimpleAtoi(fields[6], &foreground) || major(device) != UNIX98_PTY_SLAVE_MAJOR) {
    return std::nullopt;
  }
  const ProcTask leader(foreground);
  if (leader.name().empty()) return std::nullopt;
  const BorrowedIds ids(leader);
  UniqueFd slave(open(absl::StrCat("/dev/pts/", minor(device)).c_str(),
                      O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!slave) return std::nullopt;
  return Terminal{std::move(slave), foreground};
}

std::string ProcTask::PathOf(std::string_view name) const {
  return absl::StrCat("/proc/", id_, "/").append(name);
}

std::string ProcTask::ReadFile(std::string_view name) const {
  const UniqueFd file(open(PathOf(name).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, kMaxProcFileBytes> buffer;
  const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::string_view ProcTask::Field(std::string_view label) const {
  const size_t start = status_.find(label);
  if (start == std::string::npos) return {};
  const std::string_view rest = std::string_view(status_).substr(start + label.size());
  return rest.substr(0, rest.find('\n'));
}

uint64_t ProcTask::Number(std::string_view label, int base) const {
  const std::string_view field = Field(label);
  uint64_t number = 0;
  std::from_chars(field.data(), field.data() + field.size(), number, base);
  return number;
}

uint64_t ProcTask::switches() const {
  return Number("\nvoluntary_ctxt_switches:\t") + Number("\nnonvoluntary_ctxt_switches:\t");
}

}  // namespace ptyd
