#include "supervisor/daemon/systemd/dbus/manager_calls.h"

#include <systemd/sd-bus.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"
#include "supervisor/daemon/systemd/units/slice_names.h"

namespace ptyd::manager {
namespace {

constexpr char kManagerInterface[] = "org.freedesktop.systemd1.Manager";
constexpr char kPropertiesInterface[] = "org.freedesktop.DBus.Properties";
constexpr uint64_t kInfinity = UINT64_MAX;
constexpr uint64_t kMicrosPerPercent = 10'000;

using Strings = std::vector<std::string>;

// Writes an a(sv).
class PropertyList {
 public:
  explicit PropertyList(sdbus::Message& out) : out_(out) { out_.openContainer("(sv)"); }

  template <typename Value>
  void Add(const char* name, const char* signature, const Value& value) {
    out_.openStruct("sv");
    out_ << name;
    out_.openVariant(signature);
    out_ << value;
    out_.closeVariant();
    out_.closeStruct();
  }
  void Text(const char* name, const std::string& value) { Add(name, "s", value); }
  void Flag(const char* name, bool value) { Add(name, "b", value); }
  void Number(const char* name, uint64_t value) { Add(name, "t", value); }

  void Close() { out_.closeContainer(); }

 private:
  sdbus::Message& out_;
};

void AddLimits(PropertyList& list, const wire::Limits& limits) {
  if (limits.memory_bytes() != 0) {
    list.Number("MemoryMax", limits.memory_bytes());
    // Otherwise the limit would only move the excess to swap.
    list.Number("MemorySwapMax", 0);
  }
  if (limits.tasks() != 0) list.Number("TasksMax", limits.tasks());
  if (limits.cpu_percent() != 0)
    list.Number("CPUQuotaPerSecUSec", limits.cpu_percent() * kMicrosPerPercent);
}

// Each property sets the soft limit along with the hard one.
void AddProcessLimits(PropertyList& list, const ProcessLimits& limits) {
  static const std::map<int, const char*> kProperties = {{RLIMIT_AS, "LimitAS"},
                                                         {RLIMIT_CORE, "LimitCORE"},
                                                         {RLIMIT_CPU, "LimitCPU"},
                                                         {RLIMIT_DATA, "LimitDATA"},
                                                         {RLIMIT_FSIZE, "LimitFSIZE"},
                                                         {RLIMIT_LOCKS, "LimitLOCKS"},
                                                         {RLIMIT_MEMLOCK, "LimitMEMLOCK"},
                                                         {RLIMIT_MSGQUEUE, "LimitMSGQUEUE"},
                                                         {RLIMIT_NICE, "LimitNICE"},
                                                         {RLIMIT_NOFILE, "LimitNOFILE"},
                                                         {RLIMIT_NPROC, "LimitNPROC"},
                                                         {RLIMIT_RSS, "LimitRSS"},
                                                         {RLIMIT_RTPRIO, "LimitRTPRIO"},
                                                         {RLIMIT_RTTIME, "LimitRTTIME"},
                                                         {RLIMIT_SIGPENDING, "LimitSIGPENDING"},
                                                         {RLIMIT_STACK, "LimitSTACK"}};
  for (const auto& [resource, property] : kProperties) {
    const auto limit = limits.resources.find(resource);
    if (limit != limits.resources.end()) list.Number(property, limit->second.rlim_max);
  }
  if (limits.niceness) list.Add("Nice", "i", int32_t{*limits.niceness});
}

// Any local user can read these, and systemd expands some: no client's string belongs here.
void WriteService(sdbus::Message& out, const UnitSpec& spec, const LaunchSettings& settings,
                  int standard_input) {
  using Command = sdbus::Struct<std::string, Strings, bool>;
  PropertyList list(out);
  list.Text("Description", absl::StrCat(spec.keeper ? "Sandbox" : "PTY session", " pty_",
                                        spec.hex.substr(0, 8), " of uid ", spec.caller_uid));
  const std::string& program = spec.keeper ? settings.keeper_path : settings.launcher_path;
  list.Add("ExecStart", "a(sasb)",
           std::vector{Command(program, Strings{program.substr(program.rfind('/') + 1)}, false)});
  // Only the launcher can use this: the sandbox hides the socket.
  if (spec.hands_over) list.Text("NotifyAccess", "main");
  if (settings.set_user) list.Text("User", absl::StrCat(spec.run_as_uid));
  list.Text("Slice", SessionSlice(spec));
  list.Text("CollectMode", "inactive-or-failed");
  list.Add("StandardInputFileDescriptor", "h", sdbus_compat::Duplicate(standard_input));
  list.Text("StandardOutput", "null");
  list.Text("StandardError", "null");
  list.Flag("IgnoreSIGPIPE", false);
  list.Number("TimeoutStopUSec", Duration(spec.stop_grace()).count());
  list.Text("OOMPolicy", "stop");
  if (spec.no_new_privileges) list.Flag("NoNewPrivileges", true);
  if (spec.limits.timeout_ms() != 0) list.Number("RuntimeMaxUSec", spec.limits.timeout_ms() * 1000);
  AddLimits(list, spec.limits);
  AddProcessLimits(list, spec.process_limits);
  list.Close();
}

// While the slice refers to the service, systemd keeps the finished service and its result, with
// or without a daemon. AddRef would cost one of PID 1's few match rules, and die with the daemon.
void WriteSlice(sdbus::Message& out, const UnitSpec& spec) {
  out.openContainer("(sa(sv))");
  out.openStruct("sa(sv)");
  out << SessionSlice(spec);
  PropertyList list(out);
  list.Add("Before", "as", Strings{spec.name});
  list.Close();
  out.closeStruct();
  out.closeContainer();
}

template <typename... Arguments>
Bus::Method ManagerMethod(const char* name, Arguments... arguments) {
  return {kPath, kManagerInterface, name,
          [=]([[maybe_unused]] sdbus::Message& out) { ((out << arguments), ...); }};
}

}  // namespace

std::string UnitPath(const std::string& unit) {
  char* encoded = nullptr;
  if (sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit.c_str(), &encoded) < 0)
    std::abort();
  return std::unique_ptr<char, void (*)(void*)>(encoded, std::free).get();
}

Bus::Method StartTransientUnit(const UnitSpec& spec, const LaunchSettings& settings,
                               std::shared_ptr<const UniqueFd> standard_input) {
  return {kPath, kManagerInterface, "StartTransientUnit",
          [spec, settings, input = std::move(standard_input)](sdbus::Message& out) {
            out << spec.name << "fail";
            WriteService(out, spec, settings, input->get());
            WriteSlice(out, spec);
          }};
}

Bus::Method SetLimits(const std::string& slice, const wire::Limits& limits) {
  return {kPath, kManagerInterface, "SetUnitProperties", [slice, limits](sdbus::Message& out) {
            out << slice << /*runtime=*/true;
            PropertyList list(out);
            // An earlier policy may have set what this one does not.
            if (limits.memory_bytes() == 0) list.Number("MemoryMax", kInfinity);
            if (limits.memory_bytes() == 0) list.Number("MemorySwapMax", kInfinity);
            if (limits.tasks() == 0) list.Number("TasksMax", kInfinity);
            if (limits.cpu_percent() == 0) list.Number("CPUQuotaPerSecUSec", kInfinity);
            AddLimits(list, limits);
            list.Close();
          }};
}

Bus::Method StartUnit(const std::string& unit) {
  return ManagerMethod("StartUnit", unit, "replace");
}

Bus::Method StopUnit(const std::string& unit) { return ManagerMethod("StopUnit", unit, "replace"); }

Bus::Method ThawUnit(const std::string& unit) { return ManagerMethod("ThawUnit", unit); }

Bus::Method KillUnit(const std::string& unit, int signal, bool all_processes) {
  Bus::Method method =
      ManagerMethod("KillUnit", unit, all_processes ? "all" : "main", int32_t{signal});
  method.repeatable = false;
  return method;
}

Bus::Method Subscribe() { return ManagerMethod("Subscribe"); }

Bus::Method GetAll(const std::string& path, std::shared_ptr<Properties> out) {
  // No interface named: all of them, in one consistent answer.
  return {path, kPropertiesInterface, "GetAll", [](sdbus::Message& call) { call << ""; },
          [out = std::move(out)](sdbus::Message& reply) { out->Merge(reply); }};
}

Bus::Method GetVersion(std::shared_ptr<std::string> out) {
  const auto read = [out = std::move(out)](sdbus::Message& reply) {
    reply.enterVariant("s");
    reply >> *out;
  };
  return {kPath,
          kPropertiesInterface,
          "Get",
          [](sdbus::Message& call) { call << kManagerInterface << "Version"; },
          read,
          /*repeatable=*/false,
          std::chrono::seconds(3)};
}

Bus::Method ListUnits(Strings patterns, std::shared_ptr<Strings> out) {
  using std::string;
  using Row = sdbus::Struct<string, string, string, string, string, string, sdbus::ObjectPath,
                            uint32_t, string, sdbus::ObjectPath>;
  Bus::Method method = ManagerMethod("ListUnitsByPatterns", Strings{}, std::move(patterns));
  method.read_reply = [out = std::move(out)](sdbus::Message& reply) {
    std::vector<Row> rows;
    reply >> rows;
    for (const Row& row : rows) out->push_back(std::get<0>(row));
  };
  return method;
}

}  // namespace ptyd::manager
