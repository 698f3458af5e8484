#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>

#include "tests/support/process.h"

namespace ptyd::test {

enum class Mode : uint8_t { kSystem, kUser, kDirect };
std::ostream& operator<<(std::ostream& stream, Mode mode);

// The output of a `systemctl` that must succeed, for the system's manager.
std::string Systemctl(const Args& args);

// A ptyd in one of its modes, answering by the time the constructor returns. In system mode there
// is one, and `user` is ignored; in the others each user has their own. Only a direct daemon ends
// with this object.
class Daemon {
 public:
  explicit Daemon(Mode mode = Mode::kSystem, const std::string& user = "root");

  Mode mode() const { return mode_; }
  // Who it runs as.
  const std::string& user() const { return user_; }
  const std::string& socket_path() const { return socket_path_; }
  const std::string& policy_path() const { return policy_path_; }
  // The options that point ptyctl at it.
  Args ClientOptions() const;

  // 0 while it is down.
  pid_t pid() const;
  size_t CountFds() const;

  // These three return once it answers.
  void Start();
  void Restart();
  // SIGKILL.
  void Crash();
  // Its socket goes too.
  void Stop();

  // With the manager that runs it and its units. Not in direct mode.
  std::string Systemctl(const Args& args) const;
  std::string Property(const std::string& unit, const std::string& name) const;
  // The loaded services and slices of sessions.
  Args SessionUnits() const;

 private:
  void AwaitAnswer() const;

  Mode mode_;
  std::string user_;
  std::string socket_path_;
  std::string policy_path_;
  std::unique_ptr<Process> direct_;
};

}  // namespace ptyd::test
