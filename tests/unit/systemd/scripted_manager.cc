#include "tests/unit/systemd/scripted_manager.h"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <string_view>
#include <utility>

#include "base/socket.h"
#include "supervisor/daemon/systemd/dbus/manager_calls.h"

namespace ptyd::test {
namespace {

constexpr char kSignalInterface[] = "org.freedesktop.systemd1.Manager";

void Must(int result) { EXPECT_GE(result, 0); }

std::string JobPath(uint32_t job) { return "/org/freedesktop/systemd1/job/" + std::to_string(job); }

void AppendServiceProperties(sd_bus_message* out, const UnitState& state) {
  Must(sd_bus_message_append(out, "{sv}", "Result", "s", state.result.c_str()));
  Must(sd_bus_message_append(out, "{sv}", "ExecMainPID", "u", state.main_pid));
  Must(sd_bus_message_append(out, "{sv}", "ExecMainCode", "i", state.main_code));
  Must(sd_bus_message_append(out, "{sv}", "ExecMainStatus", "i", state.main_status));
  Must(sd_bus_message_append(out, "{sv}", "ExecMainExitTimestampMonotonic", "t", state.main_exit));
}

void AppendUnitProperties(sd_bus_message* out, const UnitState& state) {
  Must(sd_bus_message_append(out, "{sv}", "ActiveState", "s", state.active_state.c_str()));
  Must(sd_bus_message_append(out, "{sv}", "Job", "(uo)", state.job, JobPath(state.job).c_str()));
  Must(sd_bus_message_append(out, "{sv}", "SomethingNew", "as", 1, "to be skipped"));
  for (const auto& [name, time] :
       {std::pair("ActiveEnterTimestampMonotonic", state.active_enter),
        std::pair("ActiveExitTimestampMonotonic", state.active_exit),
        std::pair("InactiveEnterTimestampMonotonic", state.inactive_enter)}) {
    Must(sd_bus_message_append(out, "{sv}", name, "t", time));
  }
}

void SendAndFree(sd_bus_message* message) {
  Must(sd_bus_send(nullptr, message, nullptr));
  sd_bus_message_unref(message);
}

}  // namespace

ScriptedManager::ScriptedManager(const std::string& socket_path, std::string control_group)
    : control_group_(std::move(control_group)), listener_(ListenUnix(socket_path, 0600).value()) {}

bool ScriptedManager::Serve() {
  if (!bus_) return Accept();
  sd_bus_message* received = nullptr;
  const bool progressed = sd_bus_process(bus_.get(), &received) > 0;
  if (received == nullptr) return progressed;
  const Message call(received, sd_bus_message_unref);
  if (!AnswerIfRoutine(received)) calls_.push_back(call);
  return true;
}

bool ScriptedManager::Accept() {
  const int socket = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (socket < 0) return false;
  sd_bus* bus = nullptr;
  Must(sd_bus_new(&bus));
  bus_.reset(bus);
  Must(sd_bus_set_fd(bus, socket, socket));
  Must(sd_bus_set_server(bus, 1, sd_id128_t{.qwords = {1, 1}}));
  Must(sd_bus_set_sender(bus, manager::kService));
  Must(sd_bus_start(bus));
  return true;
}

bool ScriptedManager::AnswerIfRoutine(sd_bus_message* call) const {
  const std::string_view member = sd_bus_message_get_member(call);
  const std::string_view path = sd_bus_message_get_path(call);
  if (member == "Hello") {
    Must(sd_bus_reply_method_return(call, "s", ":1.1"));
  } else if (member == "AddMatch" || member == "Subscribe") {
    Must(sd_bus_reply_method_return(call, ""));
  } else if (member == "GetAll" && (path == manager::kPath || path == manager::kOwnUnitPath)) {
    Must(sd_bus_reply_method_return(call, "a{sv}", 1, "ControlGroup", "s", control_group_.c_str()));
  } else {
    return false;
  }
  return true;
}

ScriptedManager::Message ScriptedManager::TakeCall() {
  Message call = std::move(calls_.front());
  calls_.pop_front();
  return call;
}

std::string ScriptedManager::Describe(const Message& call) {
  const char* argument = "";
  Must(sd_bus_message_read(call.get(), "s", &argument));
  const std::string method = sd_bus_message_get_member(call.get());
  return *argument == '\0' ? method : method + " " + argument;
}

void ScriptedManager::ReplyWithJob(const Message& call, uint32_t job) {
  Must(sd_bus_reply_method_return(call.get(), "o", JobPath(job).c_str()));
}

void ScriptedManager::ReplyWithState(const Message& call, const UnitState& state) {
  sd_bus_message* reply = nullptr;
  Must(sd_bus_message_new_method_return(call.get(), &reply));
  Must(sd_bus_message_open_container(reply, 'a', "{sv}"));
  AppendServiceProperties(reply, state);
  AppendUnitProperties(reply, state);
  Must(sd_bus_message_close_container(reply));
  SendAndFree(reply);
}

void ScriptedManager::ReplyWithError(const Message& call, const char* name) {
  Must(sd_bus_reply_method_errorf(call.get(), name, "scripted"));
}

void ScriptedManager::SignalServiceProperties(const std::string& unit, const UnitState& state) {
  SignalProperties(unit, "org.freedesktop.systemd1.Service", AppendServiceProperties, state);
}

void ScriptedManager::SignalUnitProperties(const std::string& unit, const UnitState& state) {
  SignalProperties(unit, "org.freedesktop.systemd1.Unit", AppendUnitProperties, state);
}

void ScriptedManager::SignalProperties(const std::string& unit, const char* interface,
                                       void (*append)(sd_bus_message*, const UnitState&),
                                       const UnitState& state) {
  sd_bus_message* signal = nullptr;
  Must(sd_bus_message_new_signal(bus_.get(), &signal, manager::UnitPath(unit).c_str(),
                                 "org.freedesktop.DBus.Properties", "PropertiesChanged"));
  if (!signal_destination.empty())
    Must(sd_bus_message_set_destination(signal, signal_destination.c_str()));
  Must(sd_bus_message_append(signal, "s", interface));
  Must(sd_bus_message_open_container(signal, 'a', "{sv}"));
  append(signal, state);
  Must(sd_bus_message_close_container(signal));
  Must(sd_bus_message_append(signal, "as", 0));
  SendAndFree(signal);
}

void ScriptedManager::SignalJobRemoved(uint32_t job, const std::string& unit, const char* result) {
  Must(sd_bus_emit_signal(bus_.get(), manager::kPath, kSignalInterface, "JobRemoved", "uoss", job,
                          JobPath(job).c_str(), unit.c_str(), result));
}

void ScriptedManager::SignalReloaded() {
  Must(sd_bus_emit_signal(bus_.get(), manager::kPath, kSignalInterface, "Reloading", "b", 0));
}

}  // namespace ptyd::test
