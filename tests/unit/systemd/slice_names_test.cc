#include "supervisor/daemon/systemd/units/slice_names.h"

#include <gtest/gtest.h>

namespace ptyd {
namespace {

const std::string kHex = "0123456789abcdef0123456789abcdef";

TEST(SliceNames, ASessionLiesBelowItsCaller) {
  const UnitSpec spec{.hex = kHex, .profile = "default", .caller_uid = 1000, .run_as_uid = 5};
  EXPECT_EQ(SessionSlice(spec), "ptyd-u1000-" + kHex + ".slice");
  EXPECT_EQ(SharedSlice(spec), std::nullopt);
}

TEST(SliceNames, SharedLimitsAddExactlyOneLevel) {
  UnitSpec spec{.hex = kHex, .profile = "my-agents", .caller_uid = 1000};
  spec.shared_limits.set_cpu_percent(50);
  EXPECT_EQ(SharedSlice(spec), "ptyd-u1000-my\\x2dagents.slice");
  EXPECT_EQ(SessionSlice(spec), "ptyd-u1000-my\\x2dagents-" + kHex + ".slice");
}

TEST(SliceNames, APartLiesInsideTheSharedLimits) {
  UnitSpec spec{.hex = kHex, .profile = "agents", .caller_uid = 1000, .in_part = true};
  EXPECT_EQ(SessionSlice(spec), "ptyd-u1000-part.0-" + kHex + ".slice");
  spec.shared_limits.set_cpu_percent(50);
  EXPECT_EQ(SharedSlice(spec), "ptyd-u1000-agents.slice");
  EXPECT_EQ(SessionSlice(spec), "ptyd-u1000-agents-part.0-" + kHex + ".slice");
  EXPECT_EQ(HexOfUnit(SessionSlice(spec)), kHex);
  EXPECT_EQ(HexOfUnit("ptyd-u1000-part.0.slice"), std::nullopt);
}

TEST(SliceNames, OnlyASessionsUnitsHaveAHex) {
  EXPECT_EQ(HexOfUnit("my-prefix-" + kHex + ".service"), kHex);
  EXPECT_EQ(HexOfUnit("ptyd-u1000-" + kHex + ".slice"), kHex);
  for (const std::string& other :
       {std::string(), std::string("ptyd-u1000.slice"), "pty-" + kHex + "0.service",
        "pty-G" + kHex.substr(1) + ".slice"}) {
    EXPECT_EQ(HexOfUnit(other), std::nullopt) << other;
  }
}

}  // namespace
}  // namespace ptyd
