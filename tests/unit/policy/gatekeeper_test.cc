#include <gtest/gtest.h>

#include <atomic>
#include <fstream>

#include "supervisor/daemon/access/policy_gatekeeper.h"
#include "tests/unit/policy/scratch.h"
#include "tests/unit/session/fake_loop.h"

namespace ptyd {
namespace {

TEST(Gatekeeper, EachCheckReportsWhatIsWrongWithTheHostNow) {
  const Scratch scratch;
  const std::string path = scratch.path() + "/policy.toml";
  std::ofstream(path) << "profiles.a.default_for = ['*']\n";
  std::atomic<bool> full = true;
  const auto check_host = [&] { return full ? absl::UnavailableError("full") : absl::OkStatus(); };
  test::FakeLoop loop;
  const GatekeeperOptions options{
      .mode = wire::MODE_USER, .policy_path = path, .check_host = check_host};
  const std::unique_ptr<Gatekeeper> gatekeeper = CreateGatekeeper(loop, options, nullptr).value();

  const auto check = [&] {
    wire::Spawn trial;
    trial.set_trial(true);
    bool explained = false;
    gatekeeper->Explain({}, trial, [&](const wire::Explanation&) { explained = true; });
    while (!explained) loop.Run();
    return gatekeeper->report().problems;
  };
  EXPECT_EQ(check(), std::vector<std::string>{"full"});
  full = false;
  EXPECT_TRUE(check().empty());
}

}  // namespace
}  // namespace ptyd
