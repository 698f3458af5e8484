#include "tests/unit/session/fake_host.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "proto/errors.h"
#include "supervisor/daemon/session/recovery.h"

namespace ptyd::test {
namespace {

UniqueFd CopyOfFd(int fd) { return UniqueFd(fcntl(fd, F_DUPFD_CLOEXEC, 0)); }

}  // namespace

absl::Status FakeFdStore::Keep(const std::string& name, int fd) {
  if (fds.size() >= capacity) return ErrnoError(ETOOMANYREFS, "the store is full");
  fds[name] = CopyOfFd(fd);
  return absl::OkStatus();
}

void FakeGatekeeper::Authorize(const Credentials& /*caller*/, ForeignAction /*action*/,
                               Prompt /*prompt*/, std::function<void(absl::Status)> done) {
  done(MakeError(wire::Error::DENIED, "not authorized"));
}

void FakeGatekeeper::Admit(const Credentials& /*caller*/, const wire::Spawn& spawn,
                           std::function<void(absl::StatusOr<Grant>)> done) {
  Grant given = grant;
  if (!spawn.sandbox().empty() || spawn.profile() == "agent") {
    Grant keeper = grant;
    if (!spawn.sandbox().empty()) keeper.idle_time = kFakeIdleTime;
    given.sandbox_name = spawn.sandbox().empty() ? "unnamed" : spawn.sandbox();
    given.keeper = std::make_shared<const Grant>(keeper);
  }
  done(given);
}

FakeHost::Core::Core(FakeHost& host)
    : sandboxes(host.store, registry),
      spawner(host.context, registry, sandboxes, host.gatekeeper),
      leases(host.shares, registry),
      retention(host.loop, registry, host.gatekeeper.rules.retention) {}

FakeHost::FakeHost() {
  // The kernel moves a terminal's bytes in the background. poll(2) waits for that, and epoll does
  // not.
  loop.before_looking = [this] {
    for (const auto& [name, fd] : store.fds) {
      pollfd entry = {.fd = fd.get(), .events = POLLIN};
      poll(&entry, 1, 0);
    }
  };
  Restart();
}

void FakeHost::Restart() {
  core.emplace(*this);
  std::map<std::string, UniqueFd> stored;
  for (const auto& [name, fd] : store.fds) stored[name] = CopyOfFd(fd.get());
  RecoverSessions(context, core->registry, core->sandboxes, std::move(stored));
  loop.Run();
}

absl::StatusOr<Session*> FakeHost::Spawn(const wire::Spawn& spawn, uid_t uid,
                                         const std::string& owner) {
  absl::StatusOr<Session*> result;
  const Share::Meter in_the_callers_turn(shares.Of(uid));
  core->spawner.Spawn({{.uid = uid}, owner, spawn},
                      [&](absl::StatusOr<Session*> session) { result = std::move(session); });
  return result;
}

absl::StatusOr<Session*> FakeHost::Run(const wire::Spawn& spawn, uid_t uid,
                                       const std::string& owner) {
  PTYD_ASSIGN_OR_RETURN(Session * session, Spawn(spawn, uid, owner));
  CommandOf(*session).Report(LaunchReport::kExecuting);
  loop.Run();
  return session;
}

FakeCommand& FakeHost::CommandOf(const Session& session) {
  return backend.units().at(session.spec().unit_name());
}

size_t FakeHost::Print(const Session& session, std::string_view output) {
  const ssize_t count = write(CommandOf(session).terminal.get(), output.data(), output.size());
  loop.Run();
  return static_cast<size_t>(std::max<ssize_t>(count, 0));
}

void FakeHost::End(const Session& session, wire::Outcome::Result result) {
  CommandOf(session).End(result);
  loop.Run();
}

wire::Spawn SpawnNamed(const std::string& name) {
  wire::Spawn spawn;
  spawn.add_argv("true");
  spawn.set_cwd("/");
  spawn.set_name(name);
  return spawn;
}

}  // namespace ptyd::test
