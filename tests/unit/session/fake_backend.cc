#include "tests/unit/session/fake_backend.h"

#include <array>
#include <cstdlib>
#include <utility>

#include "base/io.h"
#include "supervisor/ipc/channel.h"

namespace ptyd::test {
namespace {

using LauncherChannel = ipc::Channel<FromLauncher, ToLauncher>;

std::array<UniqueFd, kLaunchFdCount> ReceiveLaunchFds(UniqueFd socket) {
  const LauncherChannel channel(std::move(socket), ipc::Blocking::kNo);
  std::array<char, ipc::kMaxHeadBytes> buffer;
  std::array<UniqueFd, kLaunchFdCount> fds;
  if (channel.Receive(buffer, fds).status != ipc::Arrival::kMessage || !fds[kReportFd])
    std::abort();
  return fds;
}

}  // namespace

void FakeCommand::Report(LaunchReport::Kind kind) {
  LauncherChannel(std::move(reports), ipc::Blocking::kNo).Send(LaunchReport{.kind = kind});
}

void FakeCommand::End(wire::Outcome::Result result) {
  terminal.Reset();
  reports.Reset();
  sandbox.Reset();
  UnitEnd end;
  end.outcome.set_result(result);
  std::exchange(listener, nullptr)->OnUnitEnded(end);
}

class FakeBackend::Handle : public Unit {
 public:
  Handle(FakeBackend& backend, std::string name, UnitListener& listener)
      : backend_(backend), name_(std::move(name)), listener_(listener) {
    if (FakeCommand* command = Find()) command->listener = &listener;
  }
  ~Handle() override {
    if (FakeCommand* command = Find()) command->listener = nullptr;
  }

  void ReportAdoptionSoon() {
    adoption_ = backend_.loop_.After({}, [this] {
      if (Find() != nullptr) return listener_.OnUnitFound(getpid());
      listener_.OnUnitMissing(absl::NotFoundError("no such unit"));
    });
  }

  void Stop() override {
    if (FakeCommand* command = Find()) command->told_to_stop = true;
  }
  void Kill(int /*signal*/, bool /*all*/, std::function<void(absl::Status)> done) override {
    done(absl::OkStatus());
  }
  UsageGauge Gauge() const override {
    return [](const wire::Usage&) { return UsageReading(); };
  }

  void Release(std::function<void()> done) override {
    backend_.units_.erase(name_);
    backend_.released_.push_back(std::move(done));
    backend_.releasing_ = backend_.loop_.After({}, [&released = backend_.released_] {
      for (const auto& tell : std::exchange(released, {})) tell();
    });
  }

 private:
  FakeCommand* Find() const {
    const auto found = backend_.units_.find(name_);
    return found == backend_.units_.end() ? nullptr : &found->second;
  }

  FakeBackend& backend_;
  std::string name_;
  UnitListener& listener_;
  std::unique_ptr<Subscription> adoption_;
};

std::unique_ptr<Unit> FakeBackend::Start(const UnitSpec& spec, UniqueFd launcher_socket,
                                         UnitListener& listener) {
  auto fds = ReceiveLaunchFds(std::move(launcher_socket));
  SetNonBlocking(fds[kTerminalFd].get()).IgnoreError();
  units_[spec.name] = {std::move(fds[kTerminalFd]), std::move(fds[kReportFd]),
                       std::move(fds[kSandboxFd])};
  return std::make_unique<Handle>(*this, spec.name, listener);
}

std::unique_ptr<Unit> FakeBackend::Adopt(const UnitSpec& spec, UnitListener& listener) {
  auto handle = std::make_unique<Handle>(*this, spec.name, listener);
  handle->ReportAdoptionSoon();
  return handle;
}

void FakeBackend::ReleaseStrays() {
  std::erase_if(units_, [](const auto& unit) { return unit.second.listener == nullptr; });
}

}  // namespace ptyd::test
