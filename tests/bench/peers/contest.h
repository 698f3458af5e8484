#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/bench/peers/samples.h"

namespace ptyd::bench {

// So that nobody pays for the clean-up of whoever went before.
inline constexpr std::chrono::milliseconds kPauseBetweenTurns{50};

// A table of contenders, who take turns so that a change in the machine's speed hits them alike.
class Contest {
 public:
  using Turn = std::function<double()>;

  void Enter(const std::string& name, const Turn& turn) { rows_.push_back({name, turn}); }

  void Run(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      for (Row& row : rows_) {
        std::this_thread::sleep_for(kPauseBetweenTurns);
        row.samples.Add(row.turn());
      }
    }
  }

  // Each median is also given as a multiple of those of the rows that `yardsticks` names.
  void Print(const std::string& title, int decimals,
             const std::vector<std::string>& yardsticks) const {
    absl::PrintF("| %s | median (quartiles) |", title);
    for (const std::string& name : yardsticks) absl::PrintF(" × %s |", name);
    absl::PrintF("\n|---|---|");
    for (size_t i = 0; i < yardsticks.size(); ++i) absl::PrintF("---|");
    for (const Row& row : rows_) {
      absl::PrintF("\n| %s | %s |", row.name, row.samples.Summary(decimals));
      for (const std::string& name : yardsticks) {
        const Row& yardstick = *std::ranges::find(rows_, name, &Row::name);
        absl::PrintF(" %.2f |", row.samples.Median() / yardstick.samples.Median());
      }
    }
    absl::PrintF("\n");
  }

 private:
  struct Row {
    std::string name;
    Turn turn;
    Samples samples;
  };

  std::vector<Row> rows_;
};

}  // namespace ptyd::bench
