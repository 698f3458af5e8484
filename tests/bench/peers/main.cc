// Runs the benchmarks that its arguments name, or all of them, as root in a testbed.

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/support/files.h"

namespace ptyd::bench {
namespace {

struct Benchmark {
  std::string_view name;
  void (*run)();
};

constexpr std::array kBenchmarks = std::to_array<Benchmark>({
    {"flood", CompareFlood},
    {"echo", CompareEcho},
    {"echo-in-flood", CompareEchoInFlood},
    {"start", CompareStart},
    {"sandbox", CompareSandboxes},
    {"exec", CompareExec},
    {"pipe", ComparePipe},
    {"sessions", ScaleSessions},
    {"most-sessions", HoldMostSessions},
    {"output", ScaleOutput},
    {"screen", ScaleScreen},
    {"neighbour", PressAsBadNeighbour},
});

std::string BuildLog() {
  std::string log;
  for (int line = 0; log.size() < kLogBytes; ++line) {
    absl::StrAppendFormat(&log,
                          "[%3d%%] \x1b[32mBuilding CXX object "
                          "src/part%d/CMakeFiles/part.dir/file%d.cc.o\x1b[0m\n",
                          log.size() * 100 / kLogBytes, line % 97, line);
  }
  return log;
}

int Main(std::set<std::string_view> wanted) {
  const bool all = wanted.empty();
  test::PutFile(kLogPath, BuildLog());
  for (const Benchmark& benchmark : kBenchmarks) {
    if (!all && wanted.erase(benchmark.name) == 0) continue;
    benchmark.run();
    std::puts("");
    std::fflush(stdout);
  }
  for (const std::string_view name : wanted) {
    absl::FPrintF(stderr, "there is no benchmark called %s\n", std::string(name));
  }
  return wanted.empty() ? 0 : 2;
}

}  // namespace
}  // namespace ptyd::bench

int main(int argc, char** argv) { return ptyd::bench::Main({argv + 1, argv + argc}); }
