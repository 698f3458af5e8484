#pragma once

#include <memory>
#include <string>

#include "tests/support/driver.h"
#include "tests/support/system_test.h"

namespace ptyd::test {

inline constexpr char kCat[] = "stty -echo; printf READY; exec cat";

// Holds a process still, for as long as this object lives.
class Suspended {
 public:
  explicit Suspended(pid_t pid);
  Suspended(const Suspended&) = delete;
  Suspended& operator=(const Suspended&) = delete;
  ~Suspended();

 private:
  pid_t pid_;
};

// Tests of the two modes in which systemd runs the daemon and its sessions, as alice.
class Managed : public ModeTest {
 protected:
  void TearDown() override;

  Driver Connect() { return {daemon(), "alice"}; }
  // Restarts the daemon with further lines in the [Service] section of `unit`, until the test ends.
  void OverrideService(const std::string& lines, const std::string& unit = "ptyd.service");

  // From Suspend until the next Crash, the daemon learns of nothing, as if it were down.
  void Suspend();
  void AwaitInactive(const std::string& unit);
  // Once the daemon can start commands again.
  void AwaitHealth();
  size_t StoredFds();

 private:
  std::unique_ptr<ScopedFile> override_;
};

}  // namespace ptyd::test
