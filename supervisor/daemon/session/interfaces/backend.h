#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "base/status.h"
#include "base/unique_fd.h"
#include "proto/limits.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/interfaces/process_limits.h"
#include "supervisor/daemon/session/marks.h"

namespace ptyd {

// What a back end is told about a session. No client's string is in it.
struct UnitSpec {
  // "<prefix>-<hex>.service", and the 32 hex digits in it.
  std::string name;
  std::string hex;
  std::string profile;
  uid_t caller_uid = 0;
  uid_t run_as_uid = 0;
  wire::Limits limits;
  wire::Limits shared_limits;
  bool no_new_privileges = false;
  ProcessLimits process_limits;
  // Its program is ptyd-keeper, and not ptyd-launch.
  bool keeper = false;
  // The launcher joins a sandbox, and names another main process by kHandOverFormat.
  bool hands_over = false;
  // Its user had so many sessions that it is put in a part of their slice.
  bool in_part = false;

  std::chrono::seconds stop_grace() const { return keeper ? kKeeperStopGrace : kStopGrace; }
};

struct UnitEnd {
  wire::Outcome outcome;
  wire::Usage usage;
  // Microseconds since 1970.
  int64_t ended_at_us = 0;
};

struct UsageReading {
  wire::Usage usage;
  // None of the unit's processes has run since the reading before, however briefly.
  bool idle = false;
};

// Reads what a unit has used. It can block, so it is called off the loop, and may outlive the unit.
// It is given its last result, or an empty one, and need not read again what cannot have changed.
using UsageGauge = std::function<UsageReading(const wire::Usage& last)>;

// Told what becomes of one unit: always from the loop, never from inside a call on the back end or
// the unit. The unit may be released from inside any of these.
class UnitListener {
 public:
  virtual ~UnitListener() = default;

  // There is no such unit: the start was refused, or an adopted unit is gone. Nothing follows.
  virtual void OnUnitMissing(const absl::Status& cause) = 0;
  // An adopted unit was found.
  virtual void OnUnitFound(pid_t main_pid) = 0;
  // Its processes are being sent TERM, for whatever reason.
  virtual void OnUnitStopping() = 0;
  virtual void OnUnitFrozen(bool frozen) = 0;
  // No process of it is left, unless the outcome says that some escaped. Nothing follows.
  virtual void OnUnitEnded(const UnitEnd& end) = 0;

  virtual SessionMarks Marks() const = 0;
};

// One command and all that it starts. Destroying the handle only silences the listener.
class Unit {
 public:
  virtual ~Unit() = default;

  // TERM to every process, then KILL after the grace. May be repeated.
  virtual void Stop() = 0;
  virtual void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) = 0;
  // The same, but only with the rights of the user that the command was started as. It need not be
  // overridden by a back end that has no other rights.
  virtual void KillAsUser(int signal, bool all_processes, pid_t /*main_pid*/,
                          std::function<void(absl::Status)> done) {
    Kill(signal, all_processes, std::move(done));
  }
  virtual UsageGauge Gauge() const = 0;

  // Stops the unit if need be, and lets go of all that is kept about it. The handle may be
  // destroyed at once; `done` is called all the same.
  virtual void Release(std::function<void()> done) = 0;
};

// Runs commands: as units of a systemd manager, or as children. It outlives its units.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual wire::Mode mode() const = 0;
  // Those names of proto/features.h that it gives.
  virtual std::set<std::string> features() const = 0;

  // Whether a start could work, from what is known now.
  virtual absl::Status health() const = 0;
  // Asks the manager, and gives its name and version.
  virtual void Ping(std::function<void(absl::StatusOr<std::string>)> done) = 0;

  // Runs ptyd-launch with `launcher_socket` as its standard input, no environment of ours, and
  // /dev/null as its output.
  virtual std::unique_ptr<Unit> Start(const UnitSpec& spec, UniqueFd launcher_socket,
                                      UnitListener& listener) = 0;

  // Takes over a unit that an earlier daemon started.
  virtual std::unique_ptr<Unit> Adopt(const UnitSpec& spec, UnitListener& listener) = 0;
  // Called once, after the adoptions: releases every unit of ours that nobody adopted.
  virtual void ReleaseStrays() = 0;
};

}  // namespace ptyd
