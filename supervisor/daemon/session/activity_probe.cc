#include "supervisor/daemon/session/activity_probe.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "supervisor/daemon/session/marks.h"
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
  // Null unless the usage is wanted.
  UsageGauge gauge;
  std::string unit_name;
  // The last one, until the probe has run. Its activity is unset if that may be out of date.
  ActivitySurvey survey;
};

Probe PrepareProbe(Session& session, ProbeKind kind) {
  Probe probe{session.weak_from_this(), session.running() ? session.io().shared_pty() : nullptr,
              session.status().pid(), session.io().inputs()};
  if (kind == ProbeKind::kActivity) return probe;
  probe.gauge = session.Gauge();
  probe.unit_name = session.spec().unit_name();
  probe.survey.inputs = probe.inputs_before;
  probe.survey.cursor = session.ring().end();
  if (kind != ProbeKind::kWhatChanged) return probe;
  const ActivitySurvey& last = session.last_survey();
  probe.survey.usage = last.usage;
  if (last.inputs == probe.survey.inputs && last.cursor == probe.survey.cursor)
    probe.survey.activity = last.activity;
  return probe;
}

// The usage is read first, so whatever runs during the walk shows in the next reading.
void RunProbe(Probe& probe) {
  if (probe.gauge) {
    UsageReading reading = probe.gauge(probe.survey.usage);
    probe.survey.usage = std::move(reading.usage);
    if (reading.idle) probe.activity = probe.survey.activity;
  }
  const std::shared_ptr<const Pty> pty = probe.pty.lock();
  if (!pty || probe.activity) return;
  probe.activity = ProbeActivity(pty->master(), pty->slave(), probe.main_pid);
  // A job that has left its unit, as under `sudo -i`, can run without the gauge showing it.
  const bool reusable =
      probe.gauge && RunsInUnit(probe.activity->foreground_pid(), probe.unit_name);
  probe.survey.activity = reusable ? probe.activity : std::nullopt;
}

std::optional<wire::Activity> Confirm(const Probe& probe, TerminalIo& io) {
  if (!probe.activity || io.pty() == nullptr) return std::nullopt;
  wire::Activity activity = *probe.activity;
  // A program that waits has printed its prompt before: let readers have that first.
  if (activity.waiting_for_input() == wire::Activity::YES) io.ReadOutput();
  if (!io.input().empty() || io.inputs() != probe.inputs_before) {
    activity.set_waiting_for_input(wire::Activity::NO);
    activity.clear_shell_at_prompt();
  }
  return activity;
}

std::vector<SessionActivity> ResultsOf(const std::vector<Probe>& probes) {
  std::vector<SessionActivity> results;
  for (const Probe& probe : probes) {
    const std::shared_ptr<Session> session = probe.session.lock();
    if (!session) continue;
    results.push_back({session, Confirm(probe, session->io())});
    if (!probe.gauge || session->exited()) continue;
    results.back().usage = probe.survey.usage;
    session->last_survey() = probe.survey;
  }
  return results;
}

}  // namespace

std::unique_ptr<Subscription> ProbeSessions(
    Share& payer, const std::vector<Session*>& sessions,
    std::function<void(const std::vector<SessionActivity>&)> done, ProbeKind kind) {
  std::vector<Probe> probes;
  probes.reserve(sessions.size());
  for (Session* session : sessions) probes.push_back(PrepareProbe(*session, kind));
  const auto is_empty = [](const Probe& probe) { return probe.pty.expired() && !probe.gauge; };
  if (std::ranges::all_of(probes, is_empty)) {
    done(ResultsOf(probes));
    return nullptr;
  }
  return payer.blocking_work.RunWhileWanted(
      [probes = std::move(probes), done = std::move(done)]() mutable -> Worker::Completion {
        for (Probe& probe : probes) RunProbe(probe);
        return [probed = std::move(probes), then = std::move(done)] { then(ResultsOf(probed)); };
      });
}

}  // namespace ptyd
