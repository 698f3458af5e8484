#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/signals.h"
#include "client/cli/top/full_screen.h"
#include "client/cli/top/load.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "proto/features.h"

namespace ptyd::cli {
namespace {

constexpr std::chrono::milliseconds kShortestTopInterval{100};
constexpr std::chrono::hours kLongestTopInterval{24};
// The first table comes sooner than the interval, and keys wait no longer for a silent daemon.
constexpr std::chrono::milliseconds kFirstTopInterval{250};
constexpr std::chrono::seconds kTopPatience{2};

absl::StatusOr<LoadOrder> ParseLoadOrder(std::string_view text) {
  if (text == "cpu") return LoadOrder::kCpu;
  if (text == "memory") return LoadOrder::kMemory;
  return absl::InvalidArgumentError("must be cpu or memory");
}

absl::StatusOr<std::chrono::milliseconds> ParseTopInterval(std::string_view text) {
  PTYD_ASSIGN_OR_RETURN(const std::chrono::milliseconds interval, ParseDuration(text));
  if (interval >= kShortestTopInterval && interval <= kLongestTopInterval) return interval;
  return absl::InvalidArgumentError("must be from 100ms to 1d");
}

absl::Status PrintLoadsJson(const std::vector<SessionLoad>& loads) {
  Json list = Json::array();
  for (const auto& [session, percent] : loads) {
    Json& object = list.emplace_back(SessionJson(session));
    if (percent) object["cpuPercent"] = std::round(*percent * 10) / 10;
  }
  return PrintJson(list);
}

class TopCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Flag("--once", once_, "Print one table and exit, as it does without a terminal");
    options.Value("-d,--interval", "DURATION", Parsing(ParseTopInterval, interval_),
                  "Measure over this long; by default 1s");
    options.Value("--sort", "BY", Parsing(ParseLoadOrder, order_), "cpu (the default) or memory");
    options.Details(
        "The figures cover all that a session started, and 100% is one core. The keys c and m "
        "sort\n"
        "by CPU and by memory, and q quits. With --json it prints sessions with `cpuPercent`.");
    options.Example("sudo ptyctl top --all-users", "See who uses the machine");
    options.Example("ptyctl --json top | jq -r '.[0].id'", "Print the id of the busiest session");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (!client.server().Has(feature::kMetrics)) {
      return absl::UnimplementedError(
          absl::StrCat("ptyd ", client.server().version, " is too old to list what sessions use"));
    }
    PTYD_RETURN_IF_ERROR(Measure(client));
    const bool terminal = isatty(STDIN_FILENO) != 0 && SizeOfTerminal(STDOUT_FILENO);
    if (terminal && !once_ && !globals.json) return ShowLive(client, globals.connect);
    PTYD_RETURN_IF_ERROR(client.KeepConnected(After(interval_)));
    PTYD_RETURN_IF_ERROR(Measure(client));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintLoadsJson(loads_)
                                      : Print(RenderLoads(loads_, globals.connect)));
    return 0;
  }

 private:
  absl::Status Measure(Client& client) {
    PTYD_ASSIGN_OR_RETURN(std::vector<SessionInfo> sessions, client.List());
    loads_ = meter_.Measure(std::move(sessions), Deadline::clock::now());
    SortLoads(loads_, order_);
    return absl::OkStatus();
  }

  absl::StatusOr<int> ShowLive(Client& client, const ConnectOptions& connect) {
    PTYD_ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
    const SignalQueue signals(std::move(pipe),
                              {SIGWINCH, SIGCONT, SIGINT, SIGTERM, SIGHUP, SIGQUIT});
    client.set_call_timeout(kTopPatience);
    PTYD_RETURN_IF_ERROR(screen_.Enter());
    absl::Status measured;
    for (Deadline next = After(std::min(interval_, kFirstTopInterval));;) {
      const char* footer = measured.ok() ? "c: sort by CPU   m: sort by memory   q: quit"
                                         : "The daemon does not answer, so these figures are old.";
      PTYD_RETURN_IF_ERROR(screen_.Draw(RenderLoads(loads_, connect), footer));
      std::array<pollfd, 2> fds = {{{STDIN_FILENO, POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(next - Deadline::clock::now());
      poll(fds.data(), fds.size(), static_cast<int>(std::max<int64_t>(left.count(), 0)));
      if (fds[0].revents != 0 && !TakeKey()) return 0;
      PTYD_RETURN_IF_ERROR(TakeSignal(signals));
      if (Deadline::clock::now() < next) continue;
      measured = Measure(client);
      if (GetErrorReason(measured) != ErrorReason::kTimedOut) PTYD_RETURN_IF_ERROR(measured);
      next = After(interval_);
    }
  }

  // A resize only needs the next Draw. After `bg` and `fg`, the keys must be made raw again.
  absl::Status TakeSignal(const SignalQueue& signals) {
    const int signal = signals.Take().value_or(SIGWINCH);
    if (signal == SIGWINCH) return absl::OkStatus();
    if (signal == SIGCONT) return screen_.Enter();
    screen_.Leave();
    DieBy(signal);
  }

  // Whether to go on.
  bool TakeKey() {
    constexpr char kCtrlC = 3;
    constexpr char kCtrlZ = 26;
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == kCtrlC) return false;
    if (key == 'c' || key == 'm') order_ = key == 'c' ? LoadOrder::kCpu : LoadOrder::kMemory;
    SortLoads(loads_, order_);
    if (key != kCtrlZ) return true;
    screen_.Leave();
    kill(0, SIGTSTP);
    return screen_.Enter().ok();
  }

  bool once_ = false;
  std::chrono::milliseconds interval_ = std::chrono::seconds(1);
  LoadOrder order_ = LoadOrder::kCpu;
  LoadMeter meter_;
  std::vector<SessionLoad> loads_;
  FullScreen screen_;
};

}  // namespace

std::unique_ptr<Command> MakeTopCommand() { return std::make_unique<TopCommand>(); }

}  // namespace ptyd::cli
