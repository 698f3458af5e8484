#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/samples.h"
#include "tests/support/process.h"

namespace ptyd::bench {
namespace {

constexpr int kPipeRounds = 5;

struct Middle {
  const char* command;
  Samples rates;
};

double MegabytesPerSecondThrough(const std::string& middle, uint64_t bytes) {
  const std::string pipeline = absl::StrCat("dd if=/dev/zero bs=128K status=none count=", bytes,
                                            " iflag=count_bytes | ", middle, " | wc -c");
  std::string count;
  const double taken = Milliseconds([&] {
    count = test::OutputOf({.argv = {"sh", "-c", pipeline}, .user = kUser});
  });
  if (count != std::to_string(bytes)) test::Abandon(middle + " passed on " + count + " bytes");
  return static_cast<double>(bytes) / taken / 1000;
}

}  // namespace

// PTYD_BENCH_MEGABYTES chooses another size.
void ComparePipe() {
  const char* given = std::getenv("PTYD_BENCH_MEGABYTES");
  const uint64_t megabytes = given != nullptr ? std::stoull(given) : 1000;
  std::array<Middle, 2> middles = {{{"cat"}, {"ptyctl run --pipe -- cat"}}};
  for (int round = 0; round < kPipeRounds; ++round) {
    for (Middle& middle : middles) {
      middle.rates.Add(MegabytesPerSecondThrough(middle.command, megabytes * 1'000'000));
    }
  }
  absl::PrintF("| %d MB through, MB/s | median (quartiles) | × cat |\n|---|---|---|\n", megabytes);
  for (const Middle& middle : middles) {
    absl::PrintF("| %s | %s | %.2f |\n", middle.command, middle.rates.Summary(0),
                 middle.rates.Median() / middles.front().rates.Median());
  }
}

}  // namespace ptyd::bench
