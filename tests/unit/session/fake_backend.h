#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "supervisor/daemon/loop/loop.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd::test {

// A unit, in which the test plays the launcher, the command and the manager.
struct FakeCommand {
  // Sends the launcher's one report. kExecuting is an exec that worked.
  void Report(LaunchReport::Kind kind);
  void End(wire::Outcome::Result result);

  UniqueFd terminal;
  UniqueFd reports;
  UniqueFd sandbox;
  bool told_to_stop = false;
  // Null while no daemon has it, and after its end.
  UnitListener* listener = nullptr;
};

// Runs nothing. Its units outlive a daemon, as systemd's do.
class FakeBackend : public Backend {
 public:
  explicit FakeBackend(Loop& loop) : loop_(loop) {}

  wire::Mode mode() const override { return wire::MODE_SYSTEM; }
  std::set<std::string> features() const override { return {}; }
  absl::Status health() const override { return absl::OkStatus(); }
  void Ping(std::function<void(absl::StatusOr<std::string>)> done) override { done("fake"); }
  std::unique_ptr<Unit> Start(const UnitSpec& spec, UniqueFd launcher_socket,
                              UnitListener& listener) override;
  std::unique_ptr<Unit> Adopt(const UnitSpec& spec, UnitListener& listener) override;
  void ReleaseStrays() override;

  // Those that have not been released, by name.
  std::map<std::string, FakeCommand>& units() { return units_; }

 private:
  class Handle;

  Loop& loop_;
  std::map<std::string, FakeCommand> units_;
  std::unique_ptr<Subscription> releasing_;
  std::vector<std::function<void()>> released_;
};

}  // namespace ptyd::test
