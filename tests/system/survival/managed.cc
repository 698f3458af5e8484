#include "tests/system/survival/managed.h"

#include <csignal>

namespace ptyd::test {
namespace {

void StopProcess(pid_t pid) {
  const std::string status = "/proc/" + std::to_string(pid) + "/status";
  if (pid <= 0 || kill(pid, SIGSTOP) < 0 ||
      !Eventually([&] { return Contains(Contents(status), "(stopped)"); })) {
    Abandon("cannot suspend process " + std::to_string(pid));
  }
}

}  // namespace

Suspended::Suspended(pid_t pid) : pid_(pid) { StopProcess(pid); }

Suspended::~Suspended() { kill(pid_, SIGCONT); }

void Managed::TearDown() {
  if (override_) {
    override_.reset();
    daemon().Systemctl({"daemon-reload"});
    daemon().Restart();
  }
  ModeTest::TearDown();
}

void Managed::OverrideService(const std::string& lines, const std::string& unit) {
  const std::string manager = mode() == Mode::kSystem ? "system" : "user";
  override_ = std::make_unique<ScopedFile>("/run/systemd/" + manager + "/" + unit + ".d/test.conf",
                                           "[Service]\n" + lines + "\n");
  daemon().Systemctl({"daemon-reload"});
  daemon().Restart();
}

void Managed::Suspend() { StopProcess(daemon().pid()); }

void Managed::AwaitInactive(const std::string& unit) {
  ASSERT_TRUE(Eventually([&] {
    const std::string state = daemon().Property(unit, "ActiveState");
    return state == "inactive" || state == "failed";
  }));
}

void Managed::AwaitHealth() {
  ASSERT_TRUE(Eventually([&] { return Ptyctl({"check"}).status == 0; })) << Ptyctl({"check"});
}

size_t Managed::StoredFds() {
  return std::stoul(daemon().Property("ptyd.service", "NFileDescriptorStore"));
}

INSTANTIATE_TEST_SUITE_P(, Managed, SystemdModes(), testing::PrintToStringParamName());

}  // namespace ptyd::test
