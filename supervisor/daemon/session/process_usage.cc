#include "supervisor/daemon/session/process_usage.h"

#include <unistd.h>

#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// The sum, over all of `pids`, of the fields from `first` to `last` of a file in /proc/PID. They
// are numbered from 0, after the process's name if the file has that.
uint64_t SumOfFields(const std::vector<pid_t>& pids, const char* file, size_t first, size_t last) {
  uint64_t sum = 0;
  for (const pid_t pid : pids) {
    const std::string text =
        ReadFile(absl::StrCat("/proc/", pid, "/", file), kKiB * 4).value_or("");
    const std::vector<absl::string_view> fields =
        absl::StrSplit(absl::string_view(text).substr(text.rfind(')') + 1), ' ', absl::SkipEmpty());
    for (size_t i = first; i <= last && i < fields.size(); ++i) {
      uint64_t value = 0;
      if (absl::SimpleAtoi(fields[i], &value)) sum += value;
    }
  }
  return sum;
}

}  // namespace

// In proc_pid_stat(5), the four times are fields 14 to 17, and the name is field 2.
uint64_t CpuMicrosOf(const std::vector<pid_t>& pids) {
  return SumOfFields(pids, "stat", 11, 14) * 1'000'000 /
         static_cast<uint64_t>(sysconf(_SC_CLK_TCK));
}

uint64_t ResidentBytesOf(const std::vector<pid_t>& pids) {
  return SumOfFields(pids, "statm", 1, 1) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace ptyd
