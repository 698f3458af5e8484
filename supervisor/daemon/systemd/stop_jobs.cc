#include "supervisor/daemon/systemd/stop_jobs.h"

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
  Send(orders_[unit] = std::make_shared<Order>(Order{unit, std::move(callbacks)}));
}

void StopJobs::Hurry(const std::string& unit) {
  const std::shared_ptr<Order> order = OrderFor(unit);
  if (!order || !order->pause) return;
  order->next_pause = kShortestStopPause;
  Send(order);
}

void StopJobs::OnJobRemoved(const std::string& unit, const std::string& job,
                            const std::string& result) {
  const std::shared_ptr<Order> order = OrderFor(unit);
  if (!order || order->job != job) return;
  if (result == "done") return Finish(order);
  Repeat(order, "its job ended as " + result);
}

void StopJobs::Resync() {
  for (const auto& [unit, order] : orders_) {
    if (!order->job.empty()) Send(order);
  }
}

// systemd answers the call before it announces the end of the job.
void StopJobs::Send(const std::shared_ptr<Order>& order) {
  order->pause.reset();
  order->job.clear();
  const auto job = std::make_shared<sdbus::ObjectPath>();
  Bus::Method stop = manager::StopUnit(order->unit);
  stop.read_reply = [job](sdbus::Message& reply) { reply >> *job; };
  bus_.Call(std::move(stop), [this, order, job](const absl::Status& status) {
    if (OrderFor(order->unit) != order) return;
    if (IsBusError(status, kNoSuchUnit)) return Finish(order);
    if (!status.ok()) return Repeat(order, std::string(status.message()));
    order->job = *job;
  });
}

void StopJobs::ThawAndSend(const std::shared_ptr<Order>& order) {
  order->pause.reset();
  Bus::Method thaw = manager::ThawUnit(order->unit);
  thaw.repeatable = false;
  thaw.timeout = kThawPatience;
  bus_.Call(std::move(thaw), [this, order](const absl::Status&) { Send(order); });
}

void StopJobs::Repeat(const std::shared_ptr<Order>& order, const std::string& cause) {
  if (order->next_pause == Duration::zero()) {
    LogWarning(absl::StrCat("systemd did not stop ", order->unit, ": ", cause, "; trying again"));
  }
  order->job.clear();
  order->pause =
      loop_.After(order->next_pause, [this, unit = order->unit] { ThawAndSend(OrderFor(unit)); });
  order->next_pause = std::clamp(2 * order->next_pause, kShortestStopPause, kLongestStopPause);
  order->callbacks.on_setback();
}

void StopJobs::Finish(const std::shared_ptr<Order>& order) {
  orders_.erase(order->unit);
  order->callbacks.on_done();
}

std::shared_ptr<StopJobs::Order> StopJobs::OrderFor(const std::string& unit) const {
  const auto found = orders_.find(unit);
  return found == orders_.end() ? nullptr : found->second;
}

}  // namespace ptyd
