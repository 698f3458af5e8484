// Alice presses on the daemon with each type of request, while bob types.

#include <atomic>
#include <chrono>
#include <functional>
#include <regex>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/requests.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/pressure.h"
#include "tests/bench/peers/samples.h"
#include "tests/bench/peers/viewer.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"

namespace ptyd::bench {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPressTime{3000};
// Closing the connections is work for the daemon too.
constexpr milliseconds kTearDownTime{500};
constexpr milliseconds kPauseBetweenTypedKeys{2};
// Leaves room under the default quota for the spawns.
constexpr size_t kAlicesSessions = 200;

constexpr char kTicker[] =
    "exec python3 -uc 'import time\nwhile True: print(\"line\"); time.sleep(0.01)'";
constexpr char kScreenBurner[] =
    "exec python3 -uc 'import time\n"
    "while True: print(\"\\033#8\\033[2J\" * 40, end=\"\"); time.sleep(0.01)'";

wire::Request OnLargestScreen(wire::Request request) {
  request.mutable_spawn()->mutable_size()->set_cols(kMaxCols);
  request.mutable_spawn()->mutable_size()->set_rows(kMaxRows);
  return request;
}

// The lite runtime has no reflection, so names come from the installed protocol file.
std::string NameOfRequest(int type) {
  const std::string protocol = test::Contents("/usr/share/ptyd/ptyd.proto");
  std::smatch found;
  std::regex_search(protocol, found, std::regex(absl::StrCat(R"((\w+) = )", type, ";")));
  return absl::StrCat("`", found.str(1), "`");
}

class Neighbourhood {
 public:
  Neighbourhood() {
    bob_.ReadUntil("READY");
    absl::PrintF("| Alice sends | replies a second | bob's echo, median ms | p99 | longest |\n");
    absl::PrintF("|---|---|---|---|---|\n");
  }

  void MeasureEachType() {
    Measure("nothing", [] {
      std::this_thread::sleep_for(kPressTime);
      return 0;
    });
    for (const wire::Request::BodyCase type : ServedRequests()) {
      Populate();
      Measure(NameOfRequest(type), {.requests = CostliestRequests(type, sessions_),
                                    .connections = type == wire::Request::kHoldLease ? 60U : 8U});
    }
    Populate();
    const std::vector<wire::Request> status = {test::StatusRequest(sessions_.back())};
    Measure("`status` on 500 connections", {.requests = status, .connections = 500});
    Measure("frames of 80 KiB of tiny fields", {.requests = status, .padding = 79 * kKiB});
    Measure("frames of 4 MiB of tiny fields",
            {.requests = status, .padding = kMaxFrameBytes - kKiB});
    Measure("`spawn`, of `true` alone",
            {.requests = {test::SpawnRequest({"true"})}, .connections = 8});
  }

  void MeasureScreenCpu() {
    RemoveAll();
    alice_.Spawn(OnLargestScreen(test::ScriptRequest(kScreenBurner)));
    const double before = UnitCpuSeconds();
    std::this_thread::sleep_for(std::chrono::seconds(10));
    absl::PrintF(
        "\nOutput that repaints the largest screen 4,000 times a second: the daemon's unit "
        "used %.2f s of CPU time in 10 s.\n",
        UnitCpuSeconds() - before);
  }

  void ReportAftermath() {
    RemoveAll();
    std::this_thread::sleep_for(std::chrono::seconds(5));
    absl::PrintF(
        "The daemon's memory: %.1f MiB when idle, at most %.1f, and %.1f afterwards. It %s.\n",
        idle_mib_, MemoryMib("VmHWM:"), MemoryMib("VmRSS:"),
        daemon_.pid() == pid_ ? "ran throughout" : "WAS RESTARTED");
  }

 private:
  double MemoryMib(const std::string& field) const {
    const std::string status = test::Contents(absl::StrCat("/proc/", daemon_.pid(), "/status"));
    return std::stod(status.substr(status.find(field) + field.size())) / 1024;
  }

  double UnitCpuSeconds() const {
    return std::stod(daemon_.Property("ptyd.service", "CPUUsageNSec")) / 1e9;
  }

  void RemoveAll() {
    for (const wire::Session& session : alice_.List())
      alice_.Ask(test::RemoveRequest(session.id()));
    sessions_.clear();
  }

  // Puts back what the last type of request used up.
  void Populate() {
    const std::vector<wire::Session> kept = alice_.List();
    const auto running = std::ranges::count(kept, wire::STATE_RUNNING, &wire::Session::state);
    if (kept.size() == kAlicesSessions && running == kAlicesSessions) return;
    RemoveAll();
    const std::string fill_and_tick =
        absl::StrCat("stty raw -echo; head -c 3000000 ", kLogPath, "; ", kTicker);
    sessions_ = {
        alice_.Spawn(OnLargestScreen(SpawnWithMostArguments({"sh", "-c", fill_and_tick}))).id(),
        alice_.Spawn(kTicker)};
    while (sessions_.size() < kAlicesSessions) sessions_.push_back(alice_.Spawn("exec sleep 900"));
  }

  void Measure(const std::string& name, const Pressure& pressure) {
    Measure(name, [&] { return Press(pressure, daemon_.socket_path(), kUser, kPressTime); });
  }

  void Measure(const std::string& name, const std::function<size_t()>& press) {
    std::atomic<bool> done = false;
    size_t replies = 0;
    const std::jthread presser([&] {
      replies = press();
      std::this_thread::sleep_for(kTearDownTime);
      done = true;
    });
    Samples echo;
    while (!done) {
      std::this_thread::sleep_for(kPauseBetweenTypedKeys);
      echo.Add(Milliseconds([&] {
        bob_.Type('&');
        bob_.ReadUntil("&");
      }));
    }
    absl::PrintF("| %s | %d | %.2f | %.1f | %.1f |\n", name, replies * 1000 / kPressTime.count(),
                 echo.Median(), echo.Percentile(99), echo.Max());
    std::fflush(stdout);
  }

  test::Daemon daemon_;
  const pid_t pid_ = daemon_.pid();
  const double idle_mib_ = MemoryMib("VmRSS:");
  test::Driver alice_{daemon_, kUser};
  Viewer bob_{{"ptyctl", "run", "--", "sh", "-c", "stty raw -echo; printf RE''ADY; exec cat"},
              "bob"};
  std::vector<std::string> sessions_;
};

}  // namespace

void PressAsBadNeighbour() {
  Neighbourhood neighbourhood;
  neighbourhood.MeasureEachType();
  neighbourhood.MeasureScreenCpu();
  neighbourhood.ReportAftermath();
}

}  // namespace ptyd::bench
