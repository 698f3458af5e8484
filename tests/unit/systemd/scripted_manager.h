#pragma once

#include <systemd/sd-bus.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>

#include "base/unique_fd.h"

namespace ptyd::test {

// A service's properties. Times are in microseconds, and 0 until the event has happened.
struct UnitState {
  std::string active_state = "inactive";
  uint32_t job = 0;
  uint64_t active_enter = 0;
  uint64_t active_exit = 0;
  uint64_t inactive_enter = 0;

  std::string result = "success";
  uint32_t main_pid = 0;
  int32_t main_code = 0;
  int32_t main_status = 0;
  uint64_t main_exit = 0;
};

// Plays both the bus and systemd on a Unix socket, so that a test chooses every reply and signal,
// and their order. It answers by itself only what a client asks as it connects. It has no thread:
// nothing is read or accepted except in Serve.
class ScriptedManager {
 public:
  using Message = std::shared_ptr<sd_bus_message>;

  // `control_group` is what it reports as the manager's cgroup.
  ScriptedManager(const std::string& socket_path, std::string control_group);

  // Takes what has arrived, and says whether there was anything.
  bool Serve();
  void Disconnect() { bus_.reset(); }

  bool has_call() const { return !calls_.empty(); }
  // The oldest call that is left to the test.
  Message TakeCall();
  // Its method and its first argument, as in "StopUnit a.service". Only the method if that is "".
  static std::string Describe(const Message& call);

  static void ReplyWithJob(const Message& call, uint32_t job);
  static void ReplyWithState(const Message& call, const UnitState& state);
  static void ReplyWithError(const Message& call, const char* name);

  // The two signals that systemd sends for one change, in this order.
  void SignalServiceProperties(const std::string& unit, const UnitState& state);
  void SignalUnitProperties(const std::string& unit, const UnitState& state);
  void SignalJobRemoved(uint32_t job, const std::string& unit, const char* result);
  void SignalReloaded();

  // Unless it is empty, signals are addressed to this name and not broadcast.
  std::string signal_destination;

 private:
  bool Accept();
  bool AnswerIfRoutine(sd_bus_message* call) const;
  void SignalProperties(const std::string& unit, const char* interface,
                        void (*append)(sd_bus_message*, const UnitState&), const UnitState& state);

  std::string control_group_;
  UniqueFd listener_;
  std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus_{nullptr, sd_bus_close_unref};
  std::deque<Message> calls_;
};

}  // namespace ptyd::test
