#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/samples.h"
#include "tests/bench/peers/viewer.h"
#include "tests/support/client.h"

namespace ptyd::bench {
namespace {

using test::Args;
using test::Must;

// So that nobody pays for the clean-up of whoever went before.
constexpr std::chrono::milliseconds kPauseBetweenTurns{50};
// As with a person's typing, every process is asleep when the key comes.
constexpr std::chrono::milliseconds kPauseBetweenKeys{1};

enum class Peer : uint8_t { kBare, kSystemdRun, kDtach, kTmux, kPtyctl };
constexpr std::array kPeerNames = {"bare PTY", "systemd-run --pty", "dtach", "tmux", "ptyctl run"};

Args Wrapper(Peer peer) {
  static int serial = 0;
  const std::string socket = absl::StrCat("/tmp/peer-", getpid(), "-", ++serial);
  switch (peer) {
    case Peer::kSystemdRun:
      return {"systemd-run", "--quiet", "--pty", "--wait", "--collect", "--uid", kUser};
    case Peer::kDtach:
      return {"dtach", "-c", socket, "-E"};
    case Peer::kTmux:
      return {"tmux", "-f", "/dev/null", "-S", socket, "new-session"};
    case Peer::kPtyctl:
      return {"ptyctl", "run", "--"};
    default:
      return {};
  }
}

Viewer RunUnder(Peer peer, const Args& command) {
  Args argv = Wrapper(peer);
  argv.insert(argv.end(), command.begin(), command.end());
  // For any other caller systemd-run would be charged for polkit.
  return {argv, peer == Peer::kSystemdRun ? "root" : kUser};
}

void RunThroughLibrary(Client& client, const Args& command) {
  const std::string id = Must(client.Spawn({.argv = command})).id;
  if (ExitStatus(Must(client.Wait(id)).outcome.value()) != 0) test::Abandon(command[0] + " failed");
  Must(client.Remove(id, {.background = true}));
}

// A table of contenders, who take turns so that a change in the machine's speed hits them alike.
class Contest {
 public:
  explicit Contest(const std::function<void(Peer, Samples&)>& turn) {
    for (size_t i = 0; i < kPeerNames.size(); ++i) {
      Enter(kPeerNames.at(i), [=](Samples& samples) { turn(static_cast<Peer>(i), samples); });
    }
  }

  void Enter(const std::string& name, const std::function<void(Samples&)>& turn) {
    rows_.push_back({name, turn});
  }

  void Run(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      for (Row& row : rows_) {
        std::this_thread::sleep_for(kPauseBetweenTurns);
        row.turn(row.samples);
      }
    }
  }

  void Print(const std::string& title, int decimals, const std::vector<Peer>& yardsticks) const {
    absl::PrintF("| %s | median (quartiles) |", title);
    for (const Peer peer : yardsticks) absl::PrintF(" × %s |", RowOf(peer).name);
    absl::PrintF("\n|---|---|");
    for (size_t i = 0; i < yardsticks.size(); ++i) absl::PrintF("---|");
    for (const Row& row : rows_) {
      absl::PrintF("\n| %s | %s |", row.name, row.samples.Summary(decimals));
      for (const Peer peer : yardsticks) {
        absl::PrintF(" %.2f |", row.samples.Median() / RowOf(peer).samples.Median());
      }
    }
    absl::PrintF("\n");
  }

 private:
  struct Row {
    std::string name;
    std::function<void(Samples&)> turn;
    Samples samples;
  };

  const Row& RowOf(Peer peer) const { return rows_.at(static_cast<size_t>(peer)); }

  std::vector<Row> rows_;
};

double MegabytesPerSecond(const std::function<void()>& print_log) {
  return kLogBytes / Milliseconds(print_log) / 1000;
}

// The microseconds from each key to its echo.
Samples TimeKeys(Peer peer, int keys) {
  // The escape sequence gives ptyd's session a screen process, as any shell's prompt would.
  Viewer viewer = RunUnder(peer, {"sh", "-c",
                                  absl::StrCat("stty raw -echo; printf '\\033[1mRE''ADY\\033[m'; "
                                               "exec dd status=none bs=1 count=",
                                               keys + 1)});
  viewer.ReadUntil("READY");
  std::this_thread::sleep_for(kPauseBetweenTurns);
  Samples samples;
  for (int i = 0; i < keys; ++i) {
    // Neither is in anything that tmux draws by itself.
    const char key = i % 2 == 0 ? '&' : '~';
    std::this_thread::sleep_for(kPauseBetweenKeys);
    samples.Add(1000 * Milliseconds([&] {
                  viewer.Type(key);
                  viewer.ReadUntil({&key, 1});
                }));
  }
  viewer.Type('.');
  viewer.Finish();
  return samples;
}

}  // namespace

void CompareFlood() {
  const Args command = {"cat", kLogPath};
  Contest contest([&](Peer peer, Samples& samples) {
    size_t shown = 0;
    samples.Add(MegabytesPerSecond([&] { shown = RunUnder(peer, command).Finish(); }));
    if (peer == Peer::kPtyctl && shown < kLogBytes) test::Abandon("ptyctl lost output");
  });
  Client client = test::ConnectAs(test::Daemon(), kUser);
  contest.Enter("ptyd, no viewer", [&](Samples& samples) {
    samples.Add(MegabytesPerSecond([&] { RunThroughLibrary(client, command); }));
  });
  contest.Run(21);
  contest.Print("Flood, MB/s", 0, {Peer::kBare, Peer::kDtach, Peer::kTmux});
}

void CompareEcho() {
  Contest contest([](Peer peer, Samples& samples) { samples.Add(TimeKeys(peer, 200).Median()); });
  contest.Run(11);
  contest.Print("Echo, µs", 0, {Peer::kDtach, Peer::kTmux});
}

void CompareEchoInFlood() {
  const std::string flood_until_key = absl::StrCat(
      "stty raw -echo opost min 0; until [ \"$(head -c1)\" ]; do cat ", kLogPath, "; done");
  Contest contest([&](Peer peer, Samples& samples) {
    Viewer flood = RunUnder(peer, {"sh", "-c", flood_until_key});
    flood.ReadUntil("Building");
    const std::jthread reader([&] { flood.Finish(); });
    samples.Add(TimeKeys(peer, 500).Percentile(99) / 1000);
    flood.Type('.');
  });
  contest.Run(5);
  contest.Print("Echo beside a flood, p99 in ms", 2, {});
}

void CompareStart() {
  Contest contest([](Peer peer, Samples& samples) {
    samples.Add(Milliseconds([&] { RunUnder(peer, {"true"}).Finish(); }));
  });
  Client client = test::ConnectAs(test::Daemon(), kUser);
  contest.Enter("ptyd's library", [&](Samples& samples) {
    samples.Add(Milliseconds([&] { RunThroughLibrary(client, {"true"}); }));
  });
  contest.Run(41);
  contest.Print("Run `true`, ms", 1, {Peer::kSystemdRun});
}

}  // namespace ptyd::bench
