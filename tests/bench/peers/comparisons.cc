#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/contest.h"
#include "tests/bench/peers/samples.h"
#include "tests/bench/peers/viewer.h"
#include "tests/support/client.h"

namespace ptyd::bench {
namespace {

using test::Args;
using test::Must;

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

Contest AmongPeers(const std::function<double(Peer)>& turn) {
  Contest contest;
  for (size_t i = 0; i < kPeerNames.size(); ++i) {
    contest.Enter(kPeerNames.at(i), [=] { return turn(static_cast<Peer>(i)); });
  }
  return contest;
}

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
  Contest contest = AmongPeers([&](Peer peer) {
    size_t shown = 0;
    const double rate = MegabytesPerSecond([&] { shown = RunUnder(peer, command).Finish(); });
    if (peer == Peer::kPtyctl && shown < kLogBytes) test::Abandon("ptyctl lost output");
    return rate;
  });
  Client client = test::ConnectAs(test::Daemon(), kUser);
  contest.Enter("ptyd, no viewer",
                [&] { return MegabytesPerSecond([&] { RunThroughLibrary(client, command); }); });
  contest.Run(21);
  contest.Print("Flood, MB/s", 0, {"bare PTY", "dtach", "tmux"});
}

void CompareEcho() {
  Contest contest = AmongPeers([](Peer peer) { return TimeKeys(peer, 200).Median(); });
  contest.Run(11);
  contest.Print("Echo, µs", 0, {"dtach", "tmux"});
}

void CompareEchoInFlood() {
  const std::string flood_until_key = absl::StrCat(
      "stty raw -echo opost min 0; until [ \"$(head -c1)\" ]; do cat ", kLogPath, "; done");
  Contest contest = AmongPeers([&](Peer peer) {
    Viewer flood = RunUnder(peer, {"sh", "-c", flood_until_key});
    flood.ReadUntil("Building");
    const std::jthread reader([&] { flood.Finish(); });
    const double milliseconds = TimeKeys(peer, 500).Percentile(99) / 1000;
    flood.Type('.');
    return milliseconds;
  });
  contest.Run(11);
  contest.Print("Echo beside a flood, p99 in ms", 2, {"dtach"});
}

void CompareStart() {
  Contest contest = AmongPeers(
      [](Peer peer) { return Milliseconds([&] { RunUnder(peer, {"true"}).Finish(); }); });
  Client client = test::ConnectAs(test::Daemon(), kUser);
  contest.Enter("ptyd's library",
                [&] { return Milliseconds([&] { RunThroughLibrary(client, {"true"}); }); });
  contest.Run(41);
  contest.Print("Run `true`, ms", 1, {"systemd-run --pty"});
}

}  // namespace ptyd::bench
