#include "supervisor/daemon/session/activity_probe.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "supervisor/daemon/session/terminal/activity.h"

namespace ptyd {
namespace {

// It keeps neither the session nor its terminal alive while it waits.
struct Probe {
  std::weak_ptr<Session> session;
  std::weak_ptr<const Pty> pty;
  pid_t main_pid = 0;
  uint64_t inputs_before = 0;
  std::optional<wire::Activity> activity;
};

std::optional<wire::Activity> Confirm(const Probe& probe, TerminalIo& io) {
  if (!probe.activity || io.pty() == nullptr) return std::nullopt;
  wire::Activity activity = *probe.activity;
  // A program that waits has printed its prompt before: let readers have that first.
  if (activity.waiting_for_input() == wire::Activity::YES) io.ReadOutput();
  if (!io.input().empty() || io.inputs() != probe.inputs_before) {
    activity.set_waiting_for_input(wire::Activity::NO);
  }
  return activity;
}

std::vector<SessionActivity> ResultsOf(const std::vector<Probe>& probes) {
  std::vector<SessionActivity> results;
  for (const Probe& probe : probes) {
    const std::shared_ptr<Session> session = probe.session.lock();
    if (session) results.push_back({session, Confirm(probe, session->io())});
  }
  return results;
}

}  // namespace

std::unique_ptr<Subscription> ProbeSessions(
    Share& payer, const std::vector<Session*>& sessions,
    std::function<void(const std::vector<SessionActivity>&)> done) {
  std::vector<Probe> probes;
  for (Session* session : sessions) {
    probes.push_back({session->weak_from_this(),
                      session->running() ? session->io().shared_pty() : nullptr,
                      session->status().pid(), session->io().inputs()});
  }
  if (std::ranges::all_of(probes, [](const Probe& probe) { return probe.pty.expired(); })) {
    done(ResultsOf(probes));
    return nullptr;
  }
  return payer.blocking_work.RunWhileWanted(
      [probes = std::move(probes), done = std::move(done)]() mutable -> Worker::Completion {
        for (Probe& probe : probes) {
          if (const std::shared_ptr<const Pty> pty = probe.pty.lock()) {
            probe.activity = ProbeActivity(pty->master(), pty->slave(), probe.main_pid);
          }
        }
        return [probed = std::move(probes), then = std::move(done)] { then(ResultsOf(probed)); };
      });
}

}  // namespace ptyd
