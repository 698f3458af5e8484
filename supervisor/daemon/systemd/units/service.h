#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/systemd/dbus/properties.h"
#include "supervisor/daemon/systemd/units/context.h"
#include "supervisor/daemon/systemd/units/slice_names.h"

namespace ptyd {

// Follows one session's systemd service from its start to its end, and tells a UnitListener.
//
// It keeps a copy of the unit's properties, which systemd's signals update. Signals can be lost, so
// whenever the copy is in doubt it is read again whole.
//
//   kStarting   systemd has not answered the start call. A stop waits for that answer.
//               Accepted: kTracking. Refused: kOver, with OnUnitMissing.
//   kTracking   The unit exists. An adopted unit begins here.
//               Finished: kOver. Found not to exist: kOver, with OnUnitMissing.
//   kOver       Signals are ignored. For a finished unit, OnUnitEnded comes once its cgroup is
//   empty
//               and its logins are stopped. Release then stops the slice, which unloads both units.
//
// The back end and the calls in flight share it, so it can outlive its session.
class Service : public std::enable_shared_from_this<Service> {
 public:
  Service(const ManagerContext& context, UnitSpec spec, UnitListener& listener)
      : context_(context),
        spec_(std::move(spec)),
        slice_(SessionSlice(spec_)),
        listener_(&listener) {}

  const UnitSpec& spec() const { return spec_; }

  // `answered` is called once systemd has accepted or refused the unit.
  void Start(const std::shared_ptr<const UniqueFd>& launcher_socket,
             std::function<void()> answered);
  void Adopt();

  void Stop();
  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done);
  void KillAsUser(int signal, bool all_processes, pid_t main_pid,
                  std::function<void(absl::Status)> done);
  UsageGauge Gauge() const { return context_.cgroups.GaugeOf(slice_); }
  void Release(std::function<void()> done);
  void Silence() { listener_ = nullptr; }

  // systemd's signals.
  void OnPropertiesChanged(sdbus::Message& signal);
  void OnJobRemoved(const std::string& unit);
  // Reads the properties again, because signals may have been missed.
  void Resync();

 private:
  enum class Phase : uint8_t { kStarting, kTracking, kOver };

  void OnStartAnswered(const absl::Status& status);
  void Refresh();
  void OnRefreshed(const Properties& properties);
  void Evaluate();
  absl::Status WatchFreezer();
  void ReadFreezer();
  void ReportEndOnceEmpty(UnitEnd end);
  void ReportEnd(const UnitEnd& end);
  void ReportMissing(const absl::Status& cause);
  void SendStop();

  ManagerContext context_;
  UnitSpec spec_;
  std::string slice_;
  UnitListener* listener_;
  Phase phase_ = Phase::kStarting;
  Properties properties_;
  bool adopting_ = false;
  // The last PropertiesChanged was for the Service interface.
  bool got_service_signal_ = false;
  bool missed_signals_ = false;
  bool stop_wanted_ = false;
  bool reported_stopping_ = false;
  bool reported_frozen_ = false;
  // LoginsVersion at the start. Unset for an adopted unit.
  std::optional<int64_t> logins_at_start_;
  // When a stop was asked for, if systemd then failed to carry it out.
  uint64_t failed_stop_us_ = UINT64_MAX;
  std::unique_ptr<Subscription> retry_timer_;
  std::unique_ptr<Subscription> empty_check_;
  UniqueFd cgroup_events_;
  std::unique_ptr<Subscription> freezer_watch_;
};

}  // namespace ptyd
