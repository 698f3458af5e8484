#include "tests/support/daemon.h"

#include <array>
#include <csignal>
#include <ostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/paths.h"
#include "base/socket.h"
#include "tests/support/connection.h"
#include "tests/support/descriptors.h"
#include "tests/support/users.h"

namespace ptyd::test {
namespace {

std::string SocketPathOf(Mode mode, const Account& account) {
  if (mode == Mode::kSystem) return kSystemSocketPath;
  return mode == Mode::kUser ? UserSocketPath(account.uid) : account.home + "/ptyd-direct.sock";
}

std::string PolicyPathOf(Mode mode, const Account& account) {
  return (mode == Mode::kSystem ? "/etc" : account.home + "/.config") + "/ptyd/policy.toml";
}

std::string SystemctlAs(const std::string& user, const Args& args) {
  Args argv = {"systemctl", user == "root" ? "--system" : "--user"};
  argv.insert(argv.end(), args.begin(), args.end());
  return OutputOf({.argv = argv, .user = user});
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Mode mode) {
  constexpr std::array kNames = {"System", "User", "Direct"};
  return stream << kNames.at(static_cast<size_t>(mode));
}

std::string Systemctl(const Args& args) { return SystemctlAs("root", args); }

Daemon::Daemon(Mode mode, const std::string& user)
    : mode_(mode),
      user_(mode == Mode::kSystem ? "root" : user),
      socket_path_(SocketPathOf(mode, LookUp(user_))),
      policy_path_(PolicyPathOf(mode, LookUp(user_))) {
  if (mode != Mode::kDirect && ConnectUnix(socket_path_).ok()) {
    AwaitAnswer();
  } else {
    Start();
  }
}

Args Daemon::ClientOptions() const {
  if (mode_ == Mode::kSystem) return {};
  return mode_ == Mode::kUser ? Args{"--user"} : Args{"--socket", socket_path_};
}

pid_t Daemon::pid() const {
  if (mode_ == Mode::kDirect) return direct_ ? direct_->pid() : 0;
  return std::stoi(Property("ptyd.service", "MainPID"));
}

size_t Daemon::CountFds() const { return test::CountFds(pid()); }

void Daemon::Start() {
  if (mode_ == Mode::kUser) {
    SystemctlAs("root", {"start", absl::StrCat("user@", LookUp(user_).uid, ".service")});
  }
  if (mode_ == Mode::kDirect) {
    direct_ = std::make_unique<Process>(
        Command{.argv = {"ptyd", "--direct", "--socket", socket_path_}, .user = user_});
    if (!Eventually([&] { return !direct_->Running() || ConnectUnix(socket_path_).ok(); }) ||
        !direct_->Running()) {
      Abandon("ptyd --direct did not start: " + direct_->Wait().err);
    }
  } else {
    Systemctl({"start", "ptyd.socket", "ptyd.service"});
  }
  AwaitAnswer();
}

void Daemon::Restart() {
  if (mode_ == Mode::kDirect) {
    Stop();
    Start();
  } else {
    Systemctl({"restart", "ptyd.service"});
    AwaitAnswer();
  }
}

void Daemon::Crash() {
  const pid_t victim = pid();
  if (victim == 0 || kill(victim, SIGKILL) < 0) Abandon("there is no daemon to kill");
  if (!Eventually([&] { return !IsAlive(victim); })) Abandon("the daemon outlived SIGKILL");
  if (mode_ == Mode::kDirect) {
    Start();
  } else {
    AwaitAnswer();
  }
}

void Daemon::Stop() {
  if (mode_ != Mode::kDirect) {
    Systemctl({"stop", "ptyd.socket", "ptyd.service"});
  } else if (const std::unique_ptr<Process> process = std::move(direct_)) {
    process->Signal(SIGTERM);
    const Finished finished = process->Wait();
    if (finished.status != 0) Abandon("ptyd --direct failed: " + finished.err);
  }
}

void Daemon::AwaitAnswer() const { const Connection greeted(socket_path_, user_); }

std::string Daemon::Systemctl(const Args& args) const { return SystemctlAs(user_, args); }

std::string Daemon::Property(const std::string& unit, const std::string& name) const {
  return Systemctl({"show", "--value", "--property", name, "--", unit});
}

Args Daemon::SessionUnits() const {
  if (mode_ == Mode::kDirect) return {};
  std::string hex;
  for (int digit = 0; digit < 32; ++digit) hex += "[0-9a-f]";
  const std::string table = Systemctl({"list-units", "--all", "--plain", "--no-legend", "--full",
                                       "*-" + hex + ".service", "*-" + hex + ".slice"});
  Args units;
  for (const absl::string_view row : absl::StrSplit(table, '\n', absl::SkipEmpty())) {
    units.emplace_back(row.substr(0, row.find(' ')));
  }
  return units;
}

}  // namespace ptyd::test
