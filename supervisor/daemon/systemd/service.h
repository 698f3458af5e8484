#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/systemd/context.h"
#include "supervisor/daemon/systemd/dbus/properties.h"

namespace ptyd {

// Follows one session's service and slice, from the start call until both are unloaded.
// Shared by the back end and the calls in flight.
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
  wire::Usage Usage() const { return context_.cgroups.UsageOf(slice_); }
  void Release(std::function<void()> done);
  void Silence() { listener_ = nullptr; }

  // What systemd announces.
  void OnPropertiesChanged(sdbus::Message& signal);
  void OnJobRemoved(const std::string& unit);
  // Announcements may have been missed: looks again.
  void Resync();

 private:
  enum class Phase : uint8_t { kUnrequested, kTracking, kOver };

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
  Phase phase_ = Phase::kUnrequested;
  Properties properties_;
  bool adopting_ = false;
  bool half_announced_ = false;
  bool missed_announcements_ = false;
  bool stop_wanted_ = false;
  bool reported_stopping_ = false;
  bool reported_frozen_ = false;
  // Unset for an adopted unit.
  std::optional<int64_t> logins_at_start_;
  uint64_t failed_stop_us_ = UINT64_MAX;
  std::unique_ptr<Subscription> retry_timer_;
  std::unique_ptr<Subscription> empty_check_;
  UniqueFd cgroup_events_;
  std::unique_ptr<Subscription> freezer_watch_;
};

}  // namespace ptyd
