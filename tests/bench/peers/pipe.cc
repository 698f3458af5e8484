#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/contest.h"
#include "tests/bench/peers/samples.h"
#include "tests/support/process.h"

namespace ptyd::bench {
namespace {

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
  Contest contest;
  for (const char* middle : {"cat", "ptyctl run --pipe -- cat"}) {
    contest.Enter(middle, [=] { return MegabytesPerSecondThrough(middle, megabytes * 1'000'000); });
  }
  contest.Run(9);
  contest.Print(absl::StrCat(megabytes, " MB through, MB/s"), 0, {"cat"});
}

}  // namespace ptyd::bench
