#include <gmock/gmock.h>

#include "client/cli/prometheus.h"
#include "client/cli/top/load.h"

namespace ptyd::cli {
namespace {

SessionInfo Using(const std::string& id, int cpu_ms, uint64_t memory_bytes = 0) {
  return {.id = id,
          .usage = {.cpu = std::chrono::milliseconds(cpu_ms), .memory_bytes = memory_bytes}};
}

TEST(LoadMeterTest, GivesEachLiveSessionItsShareOfACoreSinceTheLastList) {
  LoadMeter meter;
  const Deadline start{};
  EXPECT_FALSE(meter.Measure({Using("old", 9000), Using("fell", 50)}, start)[0].cpu_percent);
  SessionInfo ended = Using("ended", 70);
  ended.outcome.emplace();
  std::vector<SessionLoad> loads =
      meter.Measure({Using("fell", 40, 9), Using("new", 500), ended, Using("old", 12000)},
                    start + std::chrono::seconds(2));
  SortLoads(loads, LoadOrder::kCpu);
  ASSERT_EQ(loads.size(), 3);
  EXPECT_EQ(loads[0].cpu_percent, 150);
  EXPECT_EQ(loads[1].cpu_percent, 25);
  EXPECT_EQ(loads[2].cpu_percent, 0);
  SortLoads(loads, LoadOrder::kMemory);
  EXPECT_EQ(loads[0].session.id, "fell");
}

TEST(PrometheusTest, NoNameCanEndItsLabel) {
  const Metrics metrics{
      .users = {{.uid = 7, .profiles = {{.name = "a\"} 1\nb\\\xff", .spawns = 2}}}}};
  EXPECT_THAT(PrometheusText(metrics, {.host = "far"}),
              testing::HasSubstr("# TYPE ptyd_spawns_total counter\n"
                                 R"(ptyd_spawns_total{uid="7",user="7",)"
                                 R"(profile="a\"} 1\\nb\\\\xff"} 2)"
                                 "\n"));
}

}  // namespace
}  // namespace ptyd::cli
