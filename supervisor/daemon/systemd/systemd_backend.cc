#include "supervisor/daemon/systemd/systemd_backend.h"

#include <unistd.h>

#include <cerrno>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "base/paths.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"
#include "supervisor/daemon/systemd/units/service.h"
#include "supervisor/daemon/systemd/units/start_queue.h"
#include "supervisor/ipc/launch_messages.h"

namespace ptyd {
namespace {

// One rule for all units: dbus-daemon caps a connection's rules.
constexpr char kManagerSignals[] = "type='signal',sender='org.freedesktop.systemd1'";
constexpr char kManagerOwnerChanges[] =
    "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='org.freedesktop."
    "systemd1'";

// The launcher's socket, and from systemd 255 on up to two pidfds.
size_t FdsPerUnit(const std::string& version) {
  int major = 0;
  return absl::SimpleAtoi(version.substr(0, 3), &major) && major < 255 ? 1 : 3;
}

class ServiceHandle : public Unit {
 public:
  ServiceHandle(std::shared_ptr<Service> service, std::function<void()> forget)
      : service_(std::move(service)), forget_(std::move(forget)) {}
  ~ServiceHandle() override { service_->Silence(); }

  void Stop() override { service_->Stop(); }
  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) override {
    service_->Kill(signal, all_processes, std::move(done));
  }
  void KillAsUser(int signal, bool all_processes, pid_t main_pid,
                  std::function<void(absl::Status)> done) override {
    service_->KillAsUser(signal, all_processes, main_pid, std::move(done));
  }
  UsageGauge Gauge() const override { return service_->Gauge(); }
  void Release(std::function<void()> done) override {
    service_->Release([forget = forget_, done = std::move(done)] {
      forget();
      done();
    });
  }

 private:
  std::shared_ptr<Service> service_;
  std::function<void()> forget_;
};

class ManagerBackend : public SystemdBackend {
 public:
  ManagerBackend(Loop& loop, wire::Mode mode)
      : loop_(loop),
        mode_(mode),
        settings_{ProgramPath(kLauncherProgram), ProgramPath(kKeeperProgram),
                  mode == wire::MODE_SYSTEM} {}

  absl::Status Connect() {
    PTYD_ASSIGN_OR_RETURN(
        bus_, Bus::Connect(loop_, {.user_bus = mode_ == wire::MODE_USER,
                                   .service = manager::kService,
                                   .matches = {kManagerSignals, kManagerOwnerChanges},
                                   .on_signal = [this](auto& signal) { OnSignal(signal); },
                                   .on_reconnected = [this] { Resubscribe(); }}));
    PTYD_ASSIGN_OR_RETURN(worker_, Worker::Create(loop_));
    stops_ = std::make_unique<StopJobs>(loop_, *bus_);
    const auto own_manager = std::make_shared<Properties>();
    PTYD_RETURN_IF_ERROR(Annotate(bus_->CallAndWait(manager::Subscribe()), "cannot reach systemd"));
    PTYD_RETURN_IF_ERROR(bus_->CallAndWait(manager::GetAll(manager::kPath, own_manager)));
    PTYD_ASSIGN_OR_RETURN(CgroupTree cgroups, CgroupTree::Open(own_manager->control_group));
    cgroups_ = std::make_unique<CgroupTree>(std::move(cgroups));
    fds_per_unit_ = FdsPerUnit(own_manager->version);

    // Started by hand, the daemon is in no unit, or in someone else's.
    const auto own_unit = std::make_shared<Properties>();
    bus_->CallAndWait(manager::GetAll(manager::kOwnUnitPath, own_unit)).IgnoreError();
    if (std::cmp_equal(own_unit->exec_main_pid, getpid()))
      fd_store_capacity_ = own_unit->fd_store_max;
    return absl::OkStatus();
  }

  wire::Mode mode() const override { return mode_; }
  size_t fd_store_capacity() const override { return fd_store_capacity_; }
  size_t fds_per_unit() const override { return fds_per_unit_; }
  Bus& bus() override { return *bus_; }

  std::set<std::string> features() const override {
    std::set<std::string> given = {feature::kUnits, feature::kHistory, feature::kSandbox,
                                   feature::kSharedSandboxes, feature::kShellCommands};
    if (fd_store_capacity_ > 0) given.insert(feature::kSurvival);
    if (mode_ == wire::MODE_SYSTEM) given.insert(feature::kRootPolicy);
    given.merge(cgroups_->LimitFeatures());
    return given;
  }

  absl::Status health() const override {
    if (!bus_->connected()) {
      return WithReason(wire::Error::UNAVAILABLE,
                        ErrnoError(ENOTCONN, "the daemon cannot reach systemd over D-Bus"));
    }
    if (access(settings_.launcher_path.c_str(), X_OK) == 0) return absl::OkStatus();
    const int error = errno;
    return WithReason(wire::Error::UNAVAILABLE,
                      ErrnoError(error, "the daemon cannot run " + settings_.launcher_path));
  }

  void Ping(std::function<void(absl::StatusOr<std::string>)> done) override {
    const auto version = std::make_shared<std::string>();
    bus_->Call(manager::GetVersion(version),
               [version, done = std::move(done)](const absl::Status& status) {
                 if (!status.ok()) return done(Annotate(status, "the daemon cannot reach systemd"));
                 done("systemd " + *version);
               });
  }

  void CheckForStopJob(std::function<void(bool)> done) override {
    if (!bus_->connected()) return done(false);
    const auto own_unit = std::make_shared<Properties>();
    Bus::Method query = manager::GetAll(manager::kOwnUnitPath, own_unit);
    query.repeatable = false;
    query.timeout = std::chrono::seconds(5);
    bus_->Call(std::move(query), [own_unit, done = std::move(done)](const absl::Status&) {
      done(own_unit->job_id != 0 && own_unit->active_state == "deactivating");
    });
  }

  std::unique_ptr<Unit> Start(const UnitSpec& spec, UniqueFd launcher_socket,
                              UnitListener& listener) override {
    const std::shared_ptr<Service> service = Track(spec, listener);
    starts_.Push(
        spec.caller_uid,
        [service, socket = std::make_shared<const UniqueFd>(std::move(launcher_socket))](
            std::function<void()> finished) { service->Start(socket, std::move(finished)); });
    return MakeHandle(service);
  }

  std::unique_ptr<Unit> Adopt(const UnitSpec& spec, UnitListener& listener) override {
    const std::shared_ptr<Service> service = Track(spec, listener);
    service->Adopt();
    return MakeHandle(service);
  }

  void ReleaseStrays() override {
    const auto units = std::make_shared<std::vector<std::string>>();
    const std::string services = absl::StrCat("*-", std::string(32, '?'), ".service");
    bus_->Call(manager::ListUnits({kSessionSlicePattern, services}, units),
               [this, units](const absl::Status& status) {
                 if (!status.ok())
                   return LogError(absl::StrCat("cannot look for stray units: ", status.message()));
                 for (const std::string& unit : *units) {
                   const std::optional<std::string> hex = HexOfUnit(unit);
                   if (hex && unit.ends_with(".slice") && !by_hex_.contains(*hex))
                     ReleaseStray(unit, *units);
                 }
               });
  }

 private:
  std::shared_ptr<Service> Track(const UnitSpec& spec, UnitListener& listener) {
    auto service = std::make_shared<Service>(
        ManagerContext{loop_, mode_, *bus_, *stops_, *worker_, *cgroups_, settings_}, spec,
        listener);
    by_hex_[spec.hex] = service;
    by_path_[manager::UnitPath(spec.name)] = service;
    return service;
  }

  std::unique_ptr<Unit> MakeHandle(const std::shared_ptr<Service>& service) {
    return std::make_unique<ServiceHandle>(
        service, [this, hex = service->spec().hex, name = service->spec().name] {
          by_hex_.erase(hex);
          by_path_.erase(manager::UnitPath(name));
        });
  }

  // The service is stopped before its slice, because stopping a slice counts as done even if the
  // service in it could not be stopped.
  void ReleaseStray(const std::string& slice, const std::vector<std::string>& units) {
    LogInfo(absl::StrCat("stopping ", slice, ", which belongs to no session"));
    const auto stop_slice = [this, slice] { stops_->Stop(slice, {}); };
    for (const std::string& unit : units) {
      if (unit != slice && HexOfUnit(unit) == HexOfUnit(slice))
        return stops_->Stop(unit, {.on_done = stop_slice});
    }
    stop_slice();
  }

  // Holds a reference of its own, as the service may be forgotten during the call.
  static std::shared_ptr<Service> Lookup(
      const std::map<std::string, std::shared_ptr<Service>>& index, const std::string& key) {
    const auto found = index.find(key);
    return found == index.end() ? nullptr : found->second;
  }

  void OnSignal(sdbus::Message& signal) {
    const std::string member = signal.getMemberName();
    if (member == "PropertiesChanged") {
      if (const auto service = Lookup(by_path_, signal.getPath()))
        service->OnPropertiesChanged(signal);
    } else if (member == "JobRemoved") {
      uint32_t job = 0;
      sdbus::ObjectPath job_path;
      std::string unit;
      std::string result;
      signal >> job >> job_path >> unit >> result;
      stops_->OnJobRemoved(unit, job_path, result);
      if (const auto service = Lookup(by_hex_, HexOfUnit(unit).value_or("")))
        service->OnJobRemoved(unit);
    } else if (member == "Reloading") {
      // After a reload, a unit's first change is announced only as "UnitNew".
      bool under_way = false;
      signal >> under_way;
      if (!under_way) Resubscribe();
    } else if (member == "NameOwnerChanged") {
      std::string name;
      std::string old_owner;
      std::string new_owner;
      signal >> name >> old_owner >> new_owner;
      if (!new_owner.empty()) Resubscribe();
    }
  }

  void Resubscribe() {
    bus_->Call(manager::Subscribe(), [this](const absl::Status& status) {
      if (!status.ok() && !IsBusError(status, "org.freedesktop.systemd1.AlreadySubscribed")) {
        LogError(absl::StrCat("cannot subscribe to systemd, trying again: ", status.message()));
        resubscribe_ = loop_.After(std::chrono::seconds(1), [this] { Resubscribe(); });
      }
      for (const auto& [hex, service] : by_hex_) service->Resync();
      stops_->Resync();
    });
  }

  Loop& loop_;
  wire::Mode mode_;
  manager::LaunchSettings settings_;
  std::unique_ptr<Bus> bus_;
  std::unique_ptr<StopJobs> stops_;
  std::unique_ptr<CgroupTree> cgroups_;
  size_t fd_store_capacity_ = 0;
  size_t fds_per_unit_ = 0;
  StartQueue starts_;
  std::map<std::string, std::shared_ptr<Service>> by_hex_;
  std::map<std::string, std::shared_ptr<Service>> by_path_;
  std::unique_ptr<Subscription> resubscribe_;
  // Last, because its jobs use the members above.
  std::unique_ptr<Worker> worker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SystemdBackend>> SystemdBackend::Create(Loop& loop,
                                                                       wire::Mode mode) {
  auto backend = std::make_unique<ManagerBackend>(loop, mode);
  PTYD_RETURN_IF_ERROR(backend->Connect());
  return backend;
}

}  // namespace ptyd
