// What a reader does with a full ring once it has the bytes, and what ptyd-screen does in a flood.

#include <benchmark/benchmark.h>

#include <string>
#include <string_view>

#include "client/lib/text/line_selector.h"
#include "proto/limits.h"
#include "supervisor/ipc/screen_messages.h"
#include "terminal/clean_text.h"
#include "terminal/screen_model.h"

namespace ptyd {
namespace {

// Each is a line's start, which its number follows.
constexpr std::string_view kPlain =
    "g++ -O2 -Wall -c supervisor/daemon/session/session.cc -o objects/session.o # ";
constexpr std::string_view kColoured =
    "\033[2m12:00:00.123\033[0m \033[32mINFO\033[0m \033[1mserver\033[0m: GET /api/items 200 ";
constexpr std::string_view kJapanese = "ファイルをコンパイルしています。しばらくお待ちください ";
constexpr std::string_view kNumbers;
// Output that must be drawn, since each line goes back over the one before.
constexpr std::string_view kRedrawn =
    "\033[A\033[2K3f4ca61aafcd: Downloading [=========>          ]  "
    "12.5MB/27.1MB\r\n\033[A\033[60C";

std::string Output(std::string_view line_start, size_t bytes) {
  std::string output;
  for (int number = 1; output.size() < bytes; ++number) {
    output.append(line_start).append(std::to_string(number)).append("\r\n");
  }
  output.resize(bytes);
  return output;
}

size_t Bytes(const benchmark::State& state) { return state.range(0) * kMiB; }

void Select(benchmark::State& state, std::string_view line_start, const ReadOptions& options) {
  const std::string output = Output(line_start, Bytes(state));
  while (state.KeepRunning()) {
    client::LineSelector selector = client::LineSelector::Create(options).value();
    terminal::CleanText clean(kDefaultCols, kDefaultRows,
                              [&](uint64_t number, auto line) { selector.Add(number, line); });
    for (size_t at = 0; at < output.size(); at += kMaxChunkBytes) {
      clean.Feed(std::string_view(output).substr(at, kMaxChunkBytes));
    }
    clean.Finish();
    Text text;
    if (!selector.MoveInto(text).ok() || text.lines.empty()) state.SkipWithError("found no line");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(output.size()));
}

void Read(benchmark::State& state, std::string_view line_start) { Select(state, line_start, {}); }

void Search(benchmark::State& state, std::string_view line_start) {
  Select(state, line_start, {.pattern = R"(error|warning|\d+777$)", .ignore_case = true});
}

void Screen(benchmark::State& state, std::string_view line_start) {
  const std::string output = Output(line_start, Bytes(state));
  while (state.KeepRunning()) {
    terminal::ScreenModel model(kDefaultCols, kDefaultRows);
    for (size_t at = 0; at < output.size(); at += screen::kMaxPayloadBytes) {
      model.Feed(std::string_view(output).substr(at, screen::kMaxPayloadBytes), nullptr);
    }
    benchmark::DoNotOptimize(model.Snapshot({}, screen::kMaxSnapshotBytes));
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(output.size()));
}

void OneRingAndTen(benchmark::internal::Benchmark* run) {
  constexpr int64_t kRing = kDefaultRingBytes / kMiB;
  run->ArgName("MiB")->Arg(kRing)->Arg(10 * kRing)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Read, plain, kPlain)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Read, coloured, kColoured)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Read, japanese, kJapanese)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Read, numbers, kNumbers)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Read, redrawn, kRedrawn)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Search, plain, kPlain)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Search, coloured, kColoured)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Search, japanese, kJapanese)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Search, numbers, kNumbers)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Screen, coloured, kColoured)->Apply(OneRingAndTen);
BENCHMARK_CAPTURE(Screen, redrawn, kRedrawn)->Apply(OneRingAndTen);

}  // namespace
}  // namespace ptyd
