#include "supervisor/daemon/systemd/units/stop_jobs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "supervisor/daemon/systemd/dbus/manager_calls.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"

namespace ptyd {
namespace {

constexpr Duration kShortestStopPause = std::chrono::milliseconds(50);
// systemd logs each failed job.
constexpr Duration kLongestStopPause = std::chrono::seconds(5);
// Below a frozen slice, systemd 252 answers a thaw only once the slice is thawed too.
constexpr std::chrono::seconds kThawPatience{1};

}  // namespace

void StopJobs::Stop(const std::string& unit, Callbacks callbacks) {
  Send(pending_[unit] = std::make_shared<PendingStop>(PendingStop{unit, std::move(callbacks)}));
}

void StopJobs::RetryNow(const std::string& unit) {
  const std::shared_ptr<PendingStop> stop = Find(unit);
  if (!stop || !stop->pause) return;
  stop->next_pause = kShortestStopPause;
  Send(stop);
}

void StopJobs::OnJobRemoved(const std::string& unit, const std::string& job,
                            const std::string& result) {
  const std::shared_ptr<PendingStop> stop = Find(unit);
  if (!stop || stop->job != job) return;
  if (result == "done") return Finish(stop);
  Repeat(stop, "its job ended as " + result);
}

void StopJobs::Resync() {
  for (const auto& [unit, stop] : pending_) {
    if (!stop->job.empty()) Send(stop);
  }
}

// systemd answers the call before it announces the end of the job.
void StopJobs::Send(const std::shared_ptr<PendingStop>& stop) {
  stop->pause.reset();
  stop->job.clear();
  const auto job = std::make_shared<sdbus::ObjectPath>();
  Bus::Method call = manager::StopUnit(stop->unit);
  call.read_reply = [job](sdbus::Message& reply) { reply >> *job; };
  bus_.Call(std::move(call), [this, stop, job](const absl::Status& status) {
    if (Find(stop->unit) != stop) return;
    if (IsBusError(status, kNoSuchUnit)) return Finish(stop);
    if (!status.ok()) return Repeat(stop, std::string(status.message()));
    stop->job = *job;
  });
}

void StopJobs::ThawAndSend(const std::shared_ptr<PendingStop>& stop) {
  stop->pause.reset();
  Bus::Method thaw = manager::ThawUnit(stop->unit);
  thaw.repeatable = false;
  thaw.timeout = kThawPatience;
  bus_.Call(std::move(thaw), [this, stop](const absl::Status&) { Send(stop); });
}

void StopJobs::Repeat(const std::shared_ptr<PendingStop>& stop, const std::string& cause) {
  if (stop->next_pause == Duration::zero()) {
    LogWarning(absl::StrCat("systemd did not stop ", stop->unit, ": ", cause, "; trying again"));
  }
  stop->job.clear();
  stop->pause =
      loop_.After(stop->next_pause, [this, unit = stop->unit] { ThawAndSend(Find(unit)); });
  stop->next_pause = std::clamp(2 * stop->next_pause, kShortestStopPause, kLongestStopPause);
  stop->callbacks.on_failed_attempt();
}

void StopJobs::Finish(const std::shared_ptr<PendingStop>& stop) {
  pending_.erase(stop->unit);
  stop->callbacks.on_done();
}

std::shared_ptr<StopJobs::PendingStop> StopJobs::Find(const std::string& unit) const {
  const auto found = pending_.find(unit);
  return found == pending_.end() ? nullptr : found->second;
}

}  // namespace ptyd
