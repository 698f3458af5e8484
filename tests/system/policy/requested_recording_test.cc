// --record, and reading what has left the ring.

#include <csignal>

#include "tests/system/policy/fixture.h"

namespace ptyd::test {
namespace {

// `seq` of this many lines is 7.9 MB on a terminal, almost four times the ring.
constexpr char kLongBuild[] = "echo first line; seq 1000000; exit 3";

// Each test starts the daemon anew, by UsePolicy, and so has empty shares.
class RequestedRecordingTest : public SystemTest {
 protected:
  void SetUp() override { MustShell("rm -f /var/lib/ptyd/recordings/*.requested"); }

  // It leaves no session.
  void RecordAndRemove(const std::string& name, const std::string& script,
                       const std::string& user = "alice") {
    const std::string id = Spawn(script, {"--record", "--name", name}, user);
    AwaitEnd(id, user);
    PtyctlOk({"rm", id}, user);
  }
};

class RecordInEveryModeTest : public ModeTest {};
INSTANTIATE_TEST_SUITE_P(, RecordInEveryModeTest, AllModes(), testing::PrintToStringParamName());

TEST_P(RecordInEveryModeTest, ReadReachesWhatHasLeftTheRingAlsoAfterRemoval) {
  UsePolicy(DefaultProfileWith("output_buffer = '64K'"));
  const std::string id = Spawn("echo first line; seq 100000", {"--record"});
  EXPECT_GT(std::stoull(AwaitEnd(id)["firstCursor"].Dump()), 0);
  const std::string expected = "first line\r\n" + Shell("seq 100000 | sed 's/$/\\r/'").out;
  for (const bool removed : {false, true}) {
    if (removed) PtyctlOk({"rm", id});
    for (const Args& read : {Args{"read", "--raw", id}, Args{"read", "--raw", "-f", id}}) {
      const Finished raw = Ptyctl(read);
      EXPECT_TRUE(raw.out == expected) << raw.out.size();
      EXPECT_EQ(raw.err, "");
    }
    EXPECT_EQ(PtyctlOk({"read", "-n", "--grep", "first|^50000$", id}), "1:first line\n50001:50000");
    EXPECT_EQ(PtyctlOk({"read", "-f", "--limit", "2", id}), "first line\n1");
    EXPECT_EQ(PtyctlOk({"read", "-n", "--since", "15", "--limit", "1", id}), "3:2");
  }
  PtyctlOk({"recordings", "--delete", id});
  ExpectRefusal(Ptyctl({"read", id}), "PTY session not found");
}

TEST_F(RequestedRecordingTest, LosesNothingToACrashOfTheDaemon) {
  UsePolicy(DefaultProfileWith("output_buffer = '64K'"));
  const std::string id = Spawn("stty -echo; seq 100000; read line; seq 100000", {"--record"});
  PtyctlOk({"wait", id, "--for", "^100000$"});
  daemon().Crash();
  PtyctlOk({"write", id, "\r"});
  daemon().Restart();
  AwaitEnd(id);
  const std::string half = Shell("seq 100000 | sed 's/$/\\r/'").out;
  EXPECT_TRUE(RawOutput(id) == half + half);
}

TEST_F(RequestedRecordingTest, ARawReadSaysThatOneWasBrokenOff) {
  UsePolicy(DefaultProfileWith(""));
  const std::string id = Spawn("echo early; exec cat", {"--record"});
  PtyctlOk({"wait", id, "--for", "early"});
  // A question about it has what waits written. The copy is what a power cut would leave.
  PtyctlOk({"recordings", id});
  MustShell("cd /var/lib/ptyd/recordings; cp *.requested ../at-power-cut");
  PtyctlOk({"rm", id});
  PtyctlOk({"recordings", id});
  MustShell("cd /var/lib/ptyd/recordings; mv ../at-power-cut *.requested");
  daemon().Restart();
  const Finished raw = Ptyctl({"read", "--raw", id});
  EXPECT_EQ(raw.out, "early\r\n");
  EXPECT_CONTAINS(raw.err, "the recording ends early: it was broken off");
}

TEST_F(RequestedRecordingTest, KeepsUpWithPipesAndKeepsTheirStreamsApart) {
  UsePolicy(DefaultProfileWith("output_buffer = '64K'"));
  // Far faster than a terminal, and more than may wait for the disk.
  const std::string id =
      Spawn("echo early >&2; head -c 40000000 /dev/zero; echo late >&2", {"--record", "--pipe"});
  AwaitEnd(id);
  PtyctlOk({"rm", id});
  EXPECT_EQ(PtyctlOk({"read", "--stderr", id}), "early\nlate");
  const Finished output = Ptyctl({"read", "--raw", "--stdout", id});
  EXPECT_EQ(output.out.size(), 40'000'000);
  EXPECT_EQ(output.err, "");
}

TEST_F(RequestedRecordingTest, AFullShareIsSaidAndCostsNobodyElseAnything) {
  UsePolicy("[recordings]\nuser_size = '256K'\n" +
            DefaultProfileWith("[profiles.audited]\nallow = ['*']\nrecording.required = true"));
  PtyctlOk({"run", "--profile", "audited", "--name", "kept-for-audit", "--", "echo", "audit"});
  RecordAndRemove("bobs", "echo of bob", "bob");
  const Finished flood = Ptyctl({"run", "--record", "--name", "flood", "--", "seq", "100000"});
  EXPECT_EQ(flood.status, 0);
  EXPECT_EQ(flood.out.size(), 588895);
  EXPECT_CONTAINS(flood.err, "the recording ends early: this user's recordings fill their share");
  const Finished read = Ptyctl({"read", "flood"});
  EXPECT_TRUE(read.out.starts_with("1\n2\n"));
  EXPECT_CONTAINS(read.err, " to 588895)");
  EXPECT_CONTAINS(PtyctlOk({"recordings"}), "success, cut short");

  const TempDir dir;
  ExpectRefusal(Ptyctl({"run", "--record", "--", "touch", dir / "ran"}), "recordings.user_size");
  EXPECT_FALSE(Exists(dir / "ran"));
  PtyctlOk({"run", "--profile", "audited", "--", "true"});
  EXPECT_EQ(PtyctlOk({"read", "kept-for-audit"}), "audit");
  EXPECT_EQ(PtyctlOk({"read", "bobs"}, "bob"), "of bob");
  PtyctlOk({"recordings", "--delete", "flood"});
  PtyctlOk({"run", "--record", "--", "touch", dir / "ran"});
}

TEST_F(RequestedRecordingTest, OnlyWhatWasAskedForCanBeDeletedAndOnlyByItsUser) {
  UsePolicy(DefaultProfileWith("recording.max_size = '64K'"));
  const std::string id = Spawn("seq 100000; read line", {"--record"});
  ExpectRefusal(Ptyctl({"recordings", "--delete", id}), "stop it first");
  PtyctlOk({"write", id, "\r"});
  AwaitEnd(id);
  PtyctlOk({"rm", id});
  EXPECT_EQ(PtyctlJson({"recordings", id}).size(), 2);
  EXPECT_EQ(PtyctlOk({"read", "--grep", "^100000$", id}), "100000");
  EXPECT_CONTAINS(PtyctlOk({"export", id}), "100000\\r\\n");
  for (const Args& attempt : {Args{"read", id}, Args{"replay", id}, Args{"recordings", id},
                              Args{"recordings", "--delete", id}}) {
    ExpectRefusal(Ptyctl(attempt, "bob"), "PTY session not found");
  }
  PtyctlOk({"recordings", "--delete", id});
  for (const char* user : {"alice", "root"}) {
    ExpectRefusal(Ptyctl({"recordings", "--delete", id}, user), "only an audit recording");
  }
  EXPECT_EQ(PtyctlJson({"recordings", id})[0]["kind"], "audit");
  EXPECT_EQ(PtyctlOk({"read", "--limit", "1", id}), "1");
}

TEST_F(RequestedRecordingTest, ItGoesByItsSessionsLastName) {
  UsePolicy(DefaultProfileWith(""));
  const std::string id = Spawn("echo hello", {"--record", "--name", "first"});
  AwaitEnd(id);
  PtyctlOk({"rename", id, "second"});
  EXPECT_EQ(PtyctlJson({"recordings", id})[0]["name"], "second");
  PtyctlOk({"rm", id});
  daemon().Restart();
  EXPECT_EQ(PtyctlOk({"read", "second"}), "hello");
  ExpectRefusal(Ptyctl({"read", "first"}), "PTY session not found");
}

TEST_F(RequestedRecordingTest, AProfileCanForbidIt) {
  UsePolicy(DefaultProfileWith("record_on_request = false"));
  ExpectRefusal(Ptyctl({"run", "--record", "--", "true"}), "profiles.default.record_on_request");
  PtyctlOk({"run", "--", "true"});
}

TEST_F(RequestedRecordingTest, AnOperatorListsThemByUserAndTime) {
  UsePolicy(DefaultProfileWith(""));
  RecordAndRemove("same-name", "echo of alice; exit 4");
  RecordAndRemove("same-name", "echo of bob", "bob");
  const auto count = [&](const Args& filters, const std::string& user) {
    Args args = {"recordings"};
    args.insert(args.end(), filters.begin(), filters.end());
    const Json listed = PtyctlJson(args, user);
    int named = 0;
    for (size_t i = 0; i < listed.size(); ++i) named += listed[i]["name"] == "same-name" ? 1 : 0;
    return named;
  };
  EXPECT_EQ(count({}, "alice"), 1);
  EXPECT_EQ(count({"--all-users", "--since", "-1h"}, "root"), 2);
  EXPECT_EQ(count({"--uid", "bob"}, "root"), 1);
  EXPECT_EQ(count({"--all-users", "--until", "-1h"}, "root"), 0);
  EXPECT_EQ(count({"--all-users", "--since", "+1h"}, "root"), 0);
  EXPECT_EQ(Ptyctl({"recordings", "--uid", "alice"}, "bob").status, 125);
  EXPECT_EQ(PtyctlJson({"recordings", "same-name"})[0]["exitCode"], 4);
  ExpectRefusal(Ptyctl({"--all-users", "replay", "same-name"}, "root"), "give its id");
  ExpectRefusal(Ptyctl({"read", "same-name"}, "root"), "PTY session not found");
  const std::string id = PtyctlJson({"recordings", "same-name"})[0]["id"].text();
  EXPECT_EQ(PtyctlOk({"read", id.substr(0, id.size() - 1)}, "root"), "of alice");
}

TEST_F(RequestedRecordingTest, ReplayOnlyDrawsAndRestoresTheTerminalWhenInterrupted) {
  UsePolicy(DefaultProfileWith(""));
  RecordAndRemove("tricks", R"(printf '\33[?1049h\33[?1000h\33]52;c;eA==\7shown'; sleep 0.5;
                               printf later)");
  const std::string id = PtyctlJson({"recordings", "tricks"})[0]["id"].text();
  const Finished whole = Ptyctl({"replay", "--idle-limit", "0", id}, "root");
  EXPECT_EQ(whole.out, "\x1b[?1049hshownlater\x1b[?1049l\x1b[0m\r\n");
  EXPECT_CONTAINS(whole.err, "the session ended: success");

  Command slowly = PtyctlCommand({"replay", "--speed", "0.05", id}, "root");
  slowly.terminal = TerminalSize{120, 40};
  Process replay(slowly);
  replay.Expect("shown");
  replay.Write("\x03");
  const Finished interrupted = replay.Wait();
  EXPECT_EQ(interrupted.signal, SIGINT);
  EXPECT_CONTAINS(interrupted.out, "shown\x1b[?1049l");
  EXPECT_NE(replay.TerminalModes().c_lflag & ECHO, 0);
}

// It is last, since the others delete recordings. The test after the reboot needs it.
class LongRecordingTest : public SystemTest {};

TEST_F(LongRecordingTest, IsReadWholeAndFromItsTail) {
  const std::string id = Spawn(kLongBuild, {"--record", "--name", "long-build"});
  PtyctlOk({"wait", id, "--for", "^1000000$"});
  AwaitEnd(id);
  PtyctlOk({"wait", id, "--for", "first line\\n1\\n"});
  EXPECT_EQ(PtyctlOk({"read", "-n", "--tail", "1", id}), "1000001:1000000");
  EXPECT_EQ(PtyctlOk({"read", "--tail", "2", "--grep", "^10*$|first", "--limit", "1", id}),
            "100000");
}

using AfterRebootLongRecordingTest = LongRecordingTest;

TEST_F(AfterRebootLongRecordingTest, GrepFindsItsFirstLine) {
  const Json text = PtyctlJson({"read", "--grep", "first|^999999$", "long-build"});
  EXPECT_EQ(text["lines"].Dump(),
            R"([{"number":1,"text":"first line"},{"number":1000000,"text":"999999"}])");
  EXPECT_EQ(text["gaps"].size(), 0);
  EXPECT_EQ(text["totalLines"], 1000001);
  EXPECT_EQ(PtyctlJson({"recordings", "long-build"})[0]["exitCode"], 3);
}

}  // namespace
}  // namespace ptyd::test
