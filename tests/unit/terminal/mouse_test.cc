#include "terminal/mouse.h"

#include <gtest/gtest.h>

#include <string>

namespace ptyd::terminal {
namespace {

MouseReport ReportOf(const char* name, const std::string& modes) {
  return EncodeMouse(ParseMouseAction(name).value(), Modes::After("\033[?" + modes + "h"));
}

TEST(Mouse, IsEncodedAsTheProgramAsked) {
  EXPECT_EQ(ReportOf("Click@3,10", "1000").bytes, "\033[M *#\033[M#*#");
  EXPECT_EQ(ReportOf("C-Click@3,10", "9").bytes, "\033[M *#");
  EXPECT_EQ(ReportOf("click@3,300", "1002;1006").bytes, "\033[<0;300;3M\033[<0;300;3m");
  EXPECT_EQ(ReportOf("C-RightClick@1,2", "1003;1006").bytes, "\033[<18;2;1M\033[<18;2;1m");
  EXPECT_EQ(ReportOf("MiddleClick@1,2", "1000;1015").bytes, "\033[33;2;1M\033[35;2;1M");
  EXPECT_EQ(ReportOf("WheelUp@1,224", "1000;1005").bytes, "\033[M`\u0100!");
  EXPECT_EQ(ReportOf("WheelDown@1,2", "1000;1006").bytes, "\033[<65;2;1M");
  EXPECT_EQ(ReportOf("DoubleClick@1,1", "9").bytes, "\033[M !!\033[M !!");
}

TEST(Mouse, IsRefusedWhereItCannotBeEncoded) {
  for (const MouseReport& report :
       {ReportOf("Click@1,1", "1006"), ReportOf("Click@1,224", "1000"),
        ReportOf("WheelUp@1,1", "9"), ReportOf("Click@1,1", "1000;1016")}) {
    EXPECT_EQ(report.bytes, "");
    EXPECT_NE(report.problem, "");
  }
}

TEST(Mouse, NeedsAKnownNameAndAPosition) {
  for (const char* name : {"Click", "@", "Click@1", "Click@0,1", "Click@1,-1", "Click@1,2x",
                           "Click@,", "Clack@1,1", "Click@99999999999,1"}) {
    EXPECT_FALSE(ParseMouseAction(name)) << name;
  }
}

}  // namespace
}  // namespace ptyd::terminal
