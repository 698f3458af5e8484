#include "client/cli/top/load.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/session_cells.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

std::string PercentText(double percent) { return absl::StrFormat("%.1f", percent); }

std::string LoadTotals(const std::vector<SessionLoad>& loads) {
  double percent = 0;
  uint64_t bytes = 0;
  for (const SessionLoad& load : loads) {
    percent += load.cpu_percent.value_or(0);
    bytes += load.session.usage.memory_bytes.value_or(0);
  }
  return absl::StrCat(loads.size(), loads.size() == 1 ? " live session, " : " live sessions, ",
                      PercentText(percent), "% CPU, ", FormatBytes(bytes), " of memory\n");
}

}  // namespace

std::vector<SessionLoad> LoadMeter::Measure(std::vector<SessionInfo> sessions, Deadline now) {
  using Seconds = std::chrono::duration<double>;
  auto before = std::exchange(last_cpu_, {});
  const std::optional<Deadline> then = std::exchange(last_time_, now);
  std::vector<SessionLoad> loads;
  for (SessionInfo& session : sessions) {
    if (session.outcome) continue;
    SessionLoad& load = loads.emplace_back(SessionLoad{std::move(session)});
    const std::optional<std::chrono::microseconds> cpu = load.session.usage.cpu;
    if (!cpu) continue;
    last_cpu_[load.session.id] = *cpu;
    // A new session had used none. In direct mode the time can fall, as a process goes.
    const Seconds used = std::max(*cpu - before[load.session.id], {});
    if (then && now > *then) load.cpu_percent = 100 * (used / Seconds(now - *then));
  }
  return loads;
}

void SortLoads(std::vector<SessionLoad>& loads, LoadOrder order) {
  std::ranges::stable_sort(loads, std::greater(), [order](const SessionLoad& load) {
    const double cpu = load.cpu_percent.value_or(0);
    const auto memory = static_cast<double>(load.session.usage.memory_bytes.value_or(0));
    return order == LoadOrder::kCpu ? std::pair(cpu, memory) : std::pair(memory, cpu);
  });
}

std::string RenderLoads(const std::vector<SessionLoad>& loads, const ConnectOptions& connect) {
  Table table;
  table.Clip();
  table.AddHeader(
      {"ID", "NAME", "USER", "OWNER", "CPU%", "MEMORY", "CPU-TIME", "STATE", "COMMAND"});
  for (const auto& [session, percent] : loads) {
    const Usage& usage = session.usage;
    // In a shell, the job says more than the shell does.
    const Activity activity = session.activity.value_or(Activity{});
    Table::Cell command = CommandCell(session);
    if (activity.busy && !activity.foreground_program.empty())
      command.text = activity.foreground_program + " in " + command.text;
    table.AddRow(
        {{session.id},
         {OrDash(session.name)},
         {connect.all_users ? FormatUser(session.uid, connect.endpoint) : ""},
         {OrDash(session.owner)},
         {percent ? PercentText(*percent) : "-"},
         {usage.memory_bytes ? FormatBytes(*usage.memory_bytes) : "-"},
         {usage.cpu ? FormatDuration(std::chrono::floor<std::chrono::seconds>(*usage.cpu)) : "-"},
         StateCell(session),
         std::move(command)});
  }
  if (!connect.all_users) table.DropColumn("USER");
  table.DropColumnOfDashes("OWNER");
  return LoadTotals(loads) + table.Render();
}

}  // namespace ptyd::cli
