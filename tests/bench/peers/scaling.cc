#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "ptyd/screen.h"
#include "ptyd/text.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/samples.h"
#include "tests/bench/peers/viewer.h"
#include "tests/support/client.h"
#include "tests/support/files.h"

namespace ptyd::bench {
namespace {

using test::Must;

constexpr int kRepeats = 21;
constexpr std::chrono::seconds kIdleTime{30};

// A table with a row for each figure and a column for each size.
class Figures {
 public:
  void Add(const std::string& name, const std::string& cell) {
    if (!rows_.contains(name)) order_.push_back(name);
    absl::StrAppend(&rows_[name], " ", cell, " |");
  }
  void Add(const std::string& name, double value) { Add(name, absl::StrFormat("%.1f", value)); }

  void Print(const std::string& head) const {
    absl::PrintF("%s\n|---|---|---|\n", head);
    for (const std::string& name : order_) absl::PrintF("| %s |%s\n", name, rows_.at(name));
  }

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::string> rows_;
};

// The number on a "KEY: NUMBER" line of /proc/PID/FILE.
double ProcNumber(pid_t pid, const std::string& file, const std::string& key) {
  const std::string text = test::Contents(absl::StrCat("/proc/", pid, "/", file));
  const size_t at = text.find("\n" + key + ":");
  if (at == std::string::npos) test::Abandon("no " + key + " in " + file);
  return std::stod(text.substr(at + key.size() + 2));
}

double PssKib(pid_t pid) { return ProcNumber(pid, "smaps_rollup", "Pss"); }
double PeakMib(pid_t pid) { return ProcNumber(pid, "status", "VmHWM") / 1024; }

std::vector<pid_t> ScreenProcesses() {
  std::vector<pid_t> pids;
  const std::string found = test::OutputOf({.argv = {"pgrep", "--exact", "ptyd-screen"}});
  for (const auto pid : absl::StrSplit(found, '\n')) pids.push_back(std::stoi(std::string(pid)));
  return pids;
}

// Like a shell at its prompt, it gets a screen process and then does nothing.
SpawnOptions IdleShell() {
  return {.argv = {"sh", "-c", "printf '\\033[1m$\\033[m '; exec sleep 1h"}};
}

std::string SpawnIdle(Client& client) { return Must(client.Spawn(IdleShell())).id; }

template <typename Work>
std::string Repeatedly(Work timed_work) {
  Samples samples;
  for (int i = 0; i < kRepeats; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    samples.Add(timed_work());
  }
  return samples.Summary(1);
}

std::string TimeOneSpawn(Client& client) {
  return Repeatedly([&] {
    std::string id;
    const double taken = Milliseconds([&] { id = SpawnIdle(client); });
    Must(client.Remove(id));
    return taken;
  });
}

std::string TimeCommand(const test::Args& argv) {
  return Repeatedly([&] { return Milliseconds([&] { Viewer(argv, kUser).Finish(); }); });
}

double IdleWakeUps(pid_t pid) {
  std::this_thread::sleep_for(std::chrono::seconds(1));
  const double before = ProcNumber(pid, "status", "voluntary_ctxt_switches");
  std::this_thread::sleep_for(kIdleTime);
  return ProcNumber(pid, "status", "voluntary_ctxt_switches") - before;
}

void MeasureSessions(int count, Figures& figures) {
  test::Daemon daemon;
  daemon.Restart();
  Client client = test::ConnectAs(daemon, kUser);
  figures.Add("A spawn before them, ms", TimeOneSpawn(client));
  const double empty_kib = PssKib(daemon.pid());
  std::vector<std::string> ids(count);
  figures.Add("Start them one by one, s", Milliseconds([&] {
                                            for (std::string& id : ids) id = SpawnIdle(client);
                                          }) / 1000);
  figures.Add("One more spawn, ms", TimeOneSpawn(client));
  figures.Add("`ptyctl list`, ms", TimeCommand({"ptyctl", "list"}));
  figures.Add("`ptyctl list --json`, ms", TimeCommand({"ptyctl", "list", "--json"}));
  figures.Add("The daemon's PSS for each, KiB", (PssKib(daemon.pid()) - empty_kib) / count);
  Samples screens;
  for (const pid_t pid : ScreenProcesses()) screens.Add(PssKib(pid));
  figures.Add("A screen process's PSS, KiB", screens.Summary(0));
  figures.Add(absl::StrCat("The daemon's wake-ups in ", kIdleTime.count(), " idle s"),
              absl::StrCat(IdleWakeUps(daemon.pid())));
  figures.Add("Remove them one by one, s", Milliseconds([&] {
                                             for (const std::string& id : ids)
                                               Must(client.Remove(id));
                                           }) / 1000);
}

void MeasureOutput(size_t bytes, Figures& figures) {
  test::Daemon daemon;
  daemon.Restart();
  test::Args argv = {"ptyctl", "run", "--", "sh", "-c", "cat \"$@\"; echo DONE; read -r _", "sh"};
  argv.insert(argv.end(), bytes / kLogBytes, kLogPath);
  Viewer viewer(argv, kUser);
  figures.Add("Time, s", Milliseconds([&] { viewer.ReadUntil("DONE"); }) / 1000);
  figures.Add("The daemon's peak RSS, MiB", PeakMib(daemon.pid()));
  figures.Add("The screen process's peak RSS, MiB", PeakMib(ScreenProcesses().at(0)));
  figures.Add("ptyctl's peak RSS, MiB", PeakMib(viewer.pid()));
  viewer.Type('\n');
  viewer.Finish();
}

// The session prints `bytes` of the log at once, and a terminal then asks for all of its screen.
void MeasureScreen(size_t bytes, Figures& figures) {
  test::Daemon daemon;
  daemon.Restart();
  Client client = test::ConnectAs(daemon, kUser);
  const std::string script =
      absl::StrCat("head -c ", bytes, " ", kLogPath, R"(; printf '\n\033[mDONE'; exec sleep 1h)");
  const std::string id = Must(client.Spawn({.argv = {"sh", "-c", script}})).id;
  Must(WaitFor(client, id, {.pattern = "^DONE"}));
  figures.Add("A redraw, KiB", absl::StrCat(Must(ReadRedraw(client, id)).bytes.size() / 1024));
  const pid_t screen = ScreenProcesses().at(0);
  figures.Add("The screen process's PSS, KiB", absl::StrFormat("%.0f", PssKib(screen)));
  figures.Add("Its peak RSS, MiB", PeakMib(screen));
  figures.Add("`ptyctl screen`, ms", TimeCommand({"ptyctl", "screen", id}));
  figures.Add("`ptyctl read --tail 1`, ms", TimeCommand({"ptyctl", "read", "--tail", "1", id}));
  Must(client.Remove(id));
}

}  // namespace

void ScaleScreen() {
  Figures figures;
  for (const size_t bytes : {size_t{0}, kLogBytes}) MeasureScreen(bytes, figures);
  figures.Print("| One session | Idle | Full ring and scrollback |");
}

void ScaleSessions() {
  Figures figures;
  for (const int count : {100, 1000}) MeasureSessions(count, figures);
  figures.Print("| Live sessions | 100 | 1,000 |");
}

void HoldMostSessions() {
  constexpr size_t kMost = 4000;
  test::Daemon daemon;
  Client client = test::ConnectAs(daemon, kUser);
  const auto time_until_all_are_listed = [&](const test::Args& upheaval, size_t count) {
    return Milliseconds([&] {
      test::Systemctl(upheaval);
      const test::ActAs reconnecting(kUser);
      const auto running =
          std::ranges::count(Must(client.List()), SessionState::kRunning, &SessionInfo::state);
      if (std::cmp_not_equal(running, count))
        test::Abandon(absl::StrCat("only ", running, " sessions still run"));
    });
  };

  std::vector<std::string> ids;
  const double start = Milliseconds([&] {
    while (ids.size() < kMost) {
      const absl::StatusOr<SessionInfo> spawned = client.Spawn(IdleShell());
      if (GetErrorReason(spawned.status()) == ErrorReason::kLimitReached) {
        absl::PrintF("Refused: %s\n\n", spawned.status().message());
        break;
      }
      ids.push_back(Must(spawned).id);
    }
  });
  const double reexec = time_until_all_are_listed({"daemon-reexec"}, ids.size());
  const double restart = time_until_all_are_listed({"restart", "ptyd.service"}, ids.size());
  const double remove = Milliseconds([&] {
    for (const std::string& id : ids) Must(client.Remove(id));
  });
  absl::PrintF(
      "| Live sessions | Start them, s | `daemon-reexec`, s | Restart ptyd and list them, s | "
      "Remove them, s |\n|---|---|---|---|---|\n| %d | %.1f | %.1f | %.1f | %.1f |\n",
      ids.size(), start / 1000, reexec / 1000, restart / 1000, remove / 1000);
}

void ScaleOutput() {
  Figures figures;
  for (const size_t bytes : {100'000'000, 1'000'000'000}) MeasureOutput(bytes, figures);
  figures.Print("| Output through `ptyctl run` | 100 MB | 1 GB |");
}

}  // namespace ptyd::bench
