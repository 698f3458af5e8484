#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/driver.h"
#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

constexpr char kRecordings[] = "/var/lib/ptyd/recordings";

// An asciicast, taken apart.
struct Cast {
  explicit Cast(const std::string& text) {
    for (const auto line : absl::StrSplit(text, '\n'))
      lines.push_back(Json::Parse(std::string(line)));
  }

  // The texts of the events with this code, joined.
  std::string All(const std::string& code) const {
    std::string joined;
    for (size_t i = 1; i < lines.size(); ++i) {
      if (lines[i][1] == code) joined += lines[i][2].text();
    }
    return joined;
  }

  std::vector<Json> lines;
};

class RecordingTest : public SystemTest {
 protected:
  void Record(const std::string& settings = "") {
    UsePolicy(DefaultProfileWith("[profiles.default.recording]\n" + settings));
  }

  Cast Export(const std::string& id) { return Cast(PtyctlOk({"export", id})); }
};

TEST_F(RecordingTest, ExportsOutputWithItsTimingAndNoInput) {
  Record();
  const std::string id =
      Spawn(R"(stty -echo; printf 'a\360\237'; read secret; sleep 0.3; printf '\214\262\377b')",
            {"--size", "100x30", "--title", "demo"});
  AwaitOutput(id, "a");
  PtyctlOk({"resize", id, "90x20"});
  PtyctlOk({"write", "--enter", id, "hunter2"});
  AwaitEnd(id);
  const Cast cast = Export(id);
  EXPECT_EQ(cast.lines[0]["version"], 2);
  EXPECT_EQ(cast.lines[0]["width"], 100);
  EXPECT_EQ(cast.lines[0]["height"], 30);
  EXPECT_EQ(cast.lines[0]["title"], "demo");
  EXPECT_EQ(cast.All("o"), "a\U0001F332\uFFFDb");
  EXPECT_EQ(cast.All("r"), "90x20");
  EXPECT_EQ(cast.All("m"), "");
  EXPECT_GE(std::stod(cast.lines.back()[0].Dump()) - std::stod(cast.lines[1][0].Dump()), 0.3);
  EXPECT_EQ(Shell(absl::StrCat("grep -r hunter2 ", kRecordings)).status, 1);
}

TEST_F(RecordingTest, OutlivesTheSessionAndItsBufferAndIsRootsAndTheCallersAlone) {
  Record();
  const std::string id = Spawn("seq 500000", {"--name", "long"});
  const std::string unit = AwaitEnd(id)["unitName"].text();
  PtyctlOk({"rm", id});
  const std::string expected = Shell("seq 500000 | sed 's/$/\\r/'").out;
  EXPECT_TRUE(Export(id).All("o") == expected);
  EXPECT_TRUE(Export("long").All("o") == expected);
  ExpectRefusal(Ptyctl({"export", id}, "bob"), "PTY session not found");
  ExpectRefusal(Ptyctl({"--owner", "other", "export", id}), "PTY session not found");
  EXPECT_EQ(Ptyctl({"export", id}, "root").status, 0);
  EXPECT_EQ(OutputOf({.argv = {"stat", "-c", "%U %a",
                               absl::StrCat(kRecordings, "/", unit, ".recording")}}),
            "root 600");
}

TEST_F(RecordingTest, ALongCommandLineIsNoWayAroundIt) {
  Record("required = true");
  Args argv = {"sh", "-c", "echo $#", "sh"};
  argv.resize(argv.size() + 15, std::string(100'000, 'x'));
  Driver alice(daemon(), "alice");
  const std::string id = alice.Spawn(SpawnRequest(argv)).id();
  EXPECT_EQ(Ending(alice.AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_EQ(Export(id).All("o"), "15\r\n");
}

TEST_F(RecordingTest, OutputThatLooksLikeABlockIsNeverReadAsOne) {
  Record();
  const std::string block = std::string("\0\0\0\x08\x12\x06\x12\x04", 8) + "fake";
  const std::string id = Spawn(R"(printf '\0\0\0\10\22\6\22\4fake')");
  const std::string unit = AwaitEnd(id)["unitName"].text();
  Export(id);
  const size_t offset = Contents(absl::StrCat(kRecordings, "/", unit, ".recording")).find(block);
  ASSERT_NE(offset, std::string::npos);
  wire::Request request = RequestOn(id);
  request.mutable_export_recording()->set_offset(offset);
  EXPECT_EQ(Refusal(Driver(daemon(), "alice").Ask(request)), "BAD_REQUEST");
}

TEST_F(RecordingTest, ADiskThatDoesNotAnswerDoesNotHoldUpARestart) {
  Record();
  const std::string id = Spawn("read line; echo $line; exec sleep 600");
  Export(id);
  // Opening a FIFO waits for its other end.
  const std::string file =
      absl::StrCat(kRecordings, "/", StatusOf(id)["unitName"].text(), ".recording");
  MustShell(absl::StrCat("rm ", file, "; mkfifo ", file));
  const Afterwards remove("rm " + file);
  PtyctlOk({"write", id, "stuck\r"});
  AwaitOutput(id, "stuck");
  daemon().Restart();
  EXPECT_EQ(StatusOf(id)["state"], "running");
}

TEST_F(RecordingTest, NothingIsRecordedUnlessAProfileSaysSo) {
  const std::string id = Spawn("echo hello");
  ExpectRefusal(Ptyctl({"export", id}), "no recording: " + id + " was not started with --record");
  PtyctlOk({"rm", id});
  ExpectRefusal(Ptyctl({"export", id}), "A session leaves one only with --record");
}

TEST_F(RecordingTest, GoesOnAcrossACrashAndARestart) {
  Record("required = true");
  const std::string id = Spawn("stty -echo; echo 0; while read line; do echo $line; done");
  AwaitOutput(id, "0");
  EXPECT_EQ(Export(id).All("o"), "0\r\n");
  PtyctlOk({"write", "--enter", id, "1"});
  AwaitOutput(id, "1");
  daemon().Crash();
  PtyctlOk({"write", "--enter", id, "2"});
  daemon().Restart();
  PtyctlOk({"write", id, "3\r\x04"});
  EXPECT_EQ(AwaitEnd(id)["result"], "success");
  EXPECT_EQ(Export(id).All("o"), "0\r\n1\r\n2\r\n3\r\n");
}

TEST_F(RecordingTest, TheCapEndsTheRecordingAndSaysSo) {
  Record("max_size = '64K'");
  const std::string id = Spawn("seq 100000");
  EXPECT_EQ(AwaitEnd(id)["result"], "success");
  EXPECT_CONTAINS(Ptyctl({"export", id}).err, "ends early");
  const Cast cast = Export(id);
  EXPECT_TRUE(cast.All("o").starts_with("1\r\n2\r\n"));
  EXPECT_LE(cast.All("o").size(), 65536);
  EXPECT_CONTAINS(cast.All("m"), "ends early");
}

TEST_F(RecordingTest, ARequiredRecordingCannotBeOutrun) {
  Record("max_size = '64K'\nrequired = true");
  EXPECT_EQ(AwaitEnd(Spawn("seq 100000; exec sleep 600"))["result"], "stopped");
}

TEST_F(RecordingTest, AFullDiskStopsOnlySessionsThatMustBeRecorded) {
  MustShell(absl::StrCat("mkdir -p ", kRecordings, "; mount -t tmpfs -o size=256k,mode=700 tmpfs ",
                         kRecordings));
  const Afterwards unmount(absl::StrCat("umount ", kRecordings));
  UsePolicy(DefaultProfileWith(
      "recording = {}\n[profiles.strict]\nallow = ['*']\nrecording.required = true"));
  const std::string strict =
      Spawn("echo READY; read line; seq 9999; exec sleep 600", {"--profile", "strict"});
  AwaitOutput(strict, "READY");
  const std::string lax = Spawn("read line; seq 9999; echo END; exec sleep 600");
  EXPECT_EQ(Export(strict).All("o"), "READY\r\n");
  EXPECT_CONTAINS(Shell(absl::StrCat("cat /dev/zero > ", kRecordings, "/filler")).err, "No space");

  for (const std::string& id : {lax, strict}) PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(strict)["result"], "stopped");
  AwaitOutput(lax, "END");
  EXPECT_CONTAINS(Export(lax).All("m"), "ends early");
  EXPECT_EQ(StatusOf(lax)["state"], "running");
  EXPECT_TRUE(Export(strict).All("o").starts_with("READY"));
  EXPECT_NE(Ptyctl({"run", "--profile", "strict", "sleep", "600"}).status, 0);
}

TEST_F(RecordingTest, NoCommandRunsUntilItsRequiredRecordingExists) {
  const TempDir dir;
  const auto expect_none_to_run = [&](const std::string& cause) {
    for (int i = 0; i < 10; ++i) ExpectRefusal(Ptyctl({"run", "--", "touch", dir / "ran"}), cause);
    EXPECT_FALSE(Exists(dir / "ran"));
    EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
    EXPECT_TRUE(daemon().SessionUnits().empty());
  };
  for (const std::string options : {"ro", "size=4k"}) {
    MustShell(absl::StrCat("mkdir -p ", kRecordings, "; mount -t tmpfs -o ", options, " tmpfs ",
                           kRecordings, "; echo > ", kRecordings, "/filler || true"));
    const Afterwards unmount(absl::StrCat("umount ", kRecordings));
    Record("required = true");
    expect_none_to_run(options == "ro" ? "Read-only" : "No space");
  }
}

TEST_F(RecordingTest, NoCommandRunsWhileTheTotalIsUsedUp) {
  const TempDir dir;
  // Four running sessions are all that one user's half holds.
  UsePolicy("[recordings]\ntotal_size = '128K'\n" +
            DefaultProfileWith("recording = { required = true, max_size = '64K' }"));
  std::string running;
  for (int i = 0; i < 4; ++i) running = Spawn("exec sleep 600");
  for (int i = 0; i < 20; ++i)
    ExpectRefusal(Ptyctl({"run", "--", "touch", dir / "ran"}), "total_size");
  EXPECT_FALSE(Exists(dir / "ran"));
  PtyctlOk({"rm", running});
  PtyctlOk({"run", "--", "touch", dir / "ran"});
}

// The test after the reboot makes sense only together with this one.
TEST_F(RecordingTest, LeavesOneForAfterTheReboot) {
  Record();
  const std::string id = Spawn("echo from before", {"--name", "before-reboot"});
  EXPECT_EQ(AwaitEnd(id)["result"], "success");
}

using AfterRebootRecordingTest = RecordingTest;

TEST_F(AfterRebootRecordingTest, TheRecordingIsStillThere) {
  EXPECT_EQ(Export("before-reboot").All("o"), "from before\r\n");
}

}  // namespace
}  // namespace ptyd::test
