// Faults of terminals and of starting commands that users of similar tools have met.

#include "absl/strings/str_cat.h"
#include "proto/features.h"
#include "proto/limits.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

std::string RunToEnd(Driver& client, const wire::Request& request) {
  const std::string id = client.Spawn(request).id();
  client.AwaitEnd(id);
  return client.Output(id);
}

size_t ResidentBytes(pid_t pid) {
  const std::string status = Contents(absl::StrCat("/proc/", pid, "/status"));
  return std::stoul(status.substr(status.find("VmRSS:") + 6)) * kKiB;
}

TEST_P(Contract, NoOutputIsLostAtAQuickExit) {
  std::string expected;
  for (int line = 1; line <= 20000; ++line) absl::StrAppend(&expected, line, "\r\n");
  expected += "END";
  ASSERT_EQ(expected.size(), 128'897);
  for (int round = 0; round < 100; ++round) {
    const wire::Session session =
        client().AwaitEnd(client().Spawn("seq 1 20000; printf END; exit 7"));
    ASSERT_EQ(Ending(session), "EXIT_CODE 1 7");
    ASSERT_EQ(session.cursor(), expected.size()) << "round " << round;
    ASSERT_TRUE(client().Output(session.id()) == expected) << "round " << round;
    client().Remove(session.id());
  }
}

TEST_P(Contract, ALargePasteComesBackAndBlocksNobody) {
  const TempDir dir(user());
  const std::string id =
      client().SpawnReady("mkfifo " + dir / "go" + "; stty raw -echo; printf READY; read x < " +
                          dir / "go" + "; head -c 1048576");
  std::string paste(kMiB, '\0');
  // Every byte but ESC, which could start a query that gets an answer.
  for (size_t i = 0; i < paste.size(); ++i)
    paste[i] = static_cast<char>(i % 251 == 27 ? 255 : i % 251);
  const uint64_t write = client().Send(WriteRequest(id, paste));
  EXPECT_EQ(RunToEnd(client(), ScriptRequest("printf meanwhile")), "meanwhile");
  PutFile(dir / "go", "\n", user());
  EXPECT_EQ(Refusal(client().Receive(write)), "none");
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_TRUE(client().Output(id) == "READY" + paste);
}

TEST_P(Contract, TheWriterOfALongLineIsWarned) {
  const std::string id = client().SpawnReady("stty -echo; printf READY; head -n 1 | wc -c");
  const Finished write = Ptyctl({"write", id, std::string(10'000, 'x') + "\n"}, user());
  EXPECT_EQ(write.status, 0) << write;
  EXPECT_CONTAINS(write.err, "line");
  client().AwaitEnd(id);
  EXPECT_EQ(client().Output(id), "READY4096\r\n");
}

TEST_P(Contract, NoDescendantSurvivesAStop) {
  const TempDir dir(user());
  const std::string stubborn =
      "setsid sh -c 'trap \"\" HUP TERM; echo $$ >> " + dir / "pids" + "; echo $0; exec sleep 300'";
  const std::string id =
      client().Spawn(stubborn + " one & (" + stubborn + " two &); exec bash --norc -i");
  client().AwaitOutput(id, "one");
  client().AwaitOutput(id, "two");
  const std::string pids = Contents(dir / "pids");
  const pid_t first = std::stoi(pids);
  const pid_t second = std::stoi(pids.substr(pids.find('\n')));
  ASSERT_TRUE(IsAlive(first) && IsAlive(second));
  const wire::Session session = client().Stop(id);
  EXPECT_FALSE(IsAlive(first) || IsAlive(second) || IsAlive(session.pid()));
  EXPECT_EQ(session.outcome().result(), wire::Outcome::STOPPED);
}

TEST_P(Contract, ABackgroundChildDoesNotHideTheExit) {
  const std::string id = client().Spawn("trap '' HUP; sleep 300 & echo $!; exit 3");
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "EXIT_CODE 1 3");
  EXPECT_FALSE(IsAlive(std::stoi(client().Output(id))));
}

TEST_P(Contract, TheTerminalIsTheControllingOne) {
  const std::string id = client().SpawnReady("echo READY > /dev/tty && exec sleep 300");
  const std::string name = absl::StrCat("/proc/", client().Status(id).pid(), "/comm");
  // Until the exec, the shell has a handler of its own.
  ASSERT_TRUE(Eventually([&] { return Contents(name) == "sleep\n"; }));
  client().Write(id, "\x03");
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "SIGNAL 2 2");
}

TEST_P(Contract, NoSignalIsIgnoredOrBlocked) {
  EXPECT_EQ(
      RunToEnd(client(), ScriptRequest("{ yes; echo \"rc=$?\" >&2; } | head -n 1 > /dev/null")),
      "rc=141\r\n");
  EXPECT_EQ(RunToEnd(client(), SpawnRequest({"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"})),
            "SigBlk:\t0000000000000000\r\nSigIgn:\t0000000000000000\r\n");
}

TEST_P(Contract, TheSizeIsSetBeforeTheStart) {
  wire::Request request = ScriptRequest("stty size; read line; stty size");
  request.mutable_spawn()->mutable_size()->set_cols(113);
  request.mutable_spawn()->mutable_size()->set_rows(37);
  const std::string id = client().Spawn(request).id();
  EXPECT_EQ(client().AwaitOutput(id, "\r\n"), "37 113");
  client().Call(ResizeRequest(id, 90, 20));
  client().Write(id, "\n");
  EXPECT_EQ(client().AwaitEnd(id).size().cols(), 90);
  EXPECT_EQ(client().Output(id), "37 113\r\n\r\n20 90\r\n");
  EXPECT_EQ(Refusal(client().Ask(ResizeRequest(id, 80, 24))), "SESSION_ENDED");
  EXPECT_EQ(Refusal(client().Ask(WriteRequest(id, "late"))), "SESSION_ENDED");
}

TEST_P(Contract, ArgumentsArriveUnchanged) {
  const Args arguments = {"$HOME",          "${HOME}", "%h",  "",         ";",
                          "a\nExecStart=b", "\\",      "'\"", "\xff\xfe", "-"};
  wire::Request request = ScriptRequest("read line; printf '<%s>' \"$@\"");
  request.mutable_spawn()->set_piped_input(true);
  request.mutable_spawn()->set_piped_output(true);
  request.mutable_spawn()->add_argv("sh");
  std::string expected;
  for (const std::string& argument : arguments) {
    request.mutable_spawn()->add_argv(argument);
    absl::StrAppend(&expected, "<", argument, ">");
  }
  const std::string id = client().Spawn(request).id();
  if (Offers(feature::kUnits)) server().Systemctl({"daemon-reload"});
  client().Write(id, "\n");
  const wire::Session session = client().AwaitEnd(id);
  EXPECT_EQ(Ending(session), "SUCCESS 1 0");
  EXPECT_EQ(client().Output(id), expected);
  EXPECT_EQ(Args(session.argv().begin() + 4, session.argv().end()), arguments);
}

TEST_P(Contract, ALongCommandLineAndALargeEnvironmentAreOrdinary) {
  wire::Request request = ScriptRequest("printf '%s ' $# ${#FIRST} ${#SECOND} \"${10000}\"");
  request.mutable_spawn()->add_argv("sh");
  for (int i = 1; i <= 10'000; ++i)
    request.mutable_spawn()->add_argv(absl::StrCat("some/directory/file ", i));
  request.mutable_spawn()->add_env("FIRST=" + std::string(100'000, 'a'));
  request.mutable_spawn()->add_env("SECOND=" + std::string(110'000, 'b'));
  EXPECT_EQ(RunToEnd(client(), request), "10000 100000 110000 some/directory/file 10000 ");
}

TEST_P(Contract, TheCommandGetsWhatWasAskedAndNothingElse) {
  const TempDir dir(user());
  wire::Request request = ScriptRequest("id -un; pwd; umask; ls -1 /proc/$$/fd");
  request.mutable_spawn()->set_cwd(dir.path());
  request.mutable_spawn()->set_umask(027);
  request.mutable_spawn()->set_piped_output(true);
  EXPECT_EQ(RunToEnd(client(), request), user() + "\n" + dir.path() + "\n0027\n0\n1\n2\n");
  const std::string environment = RunToEnd(client(), SpawnRequest({"env"}));
  EXPECT_CONTAINS(environment, "PATH=/usr/bin:/bin\r\n");
  for (const char* name : {"INVOCATION_ID", "NOTIFY_SOCKET", "LISTEN_", "HOME"})
    EXPECT_LACKS(environment, name);
}

TEST_P(Contract, AFailedExecIsNoStart) {
  const TempDir dir(user());
  PutFile(dir / "plain", "#!/bin/sh\n", user());
  const Finished missing = Ptyctl({"spawn", "--", dir / "missing"}, user());
  EXPECT_EQ(missing.status, 127);
  EXPECT_CONTAINS(missing.err, dir / "missing");
  const Finished plain = Ptyctl({"spawn", "--", dir / "plain"}, user());
  EXPECT_EQ(plain.status, 126);
  EXPECT_CONTAINS(plain.err, "Permission denied");
  EXPECT_EQ(missing.out + plain.out, "");
  EXPECT_EQ(client().List().size(), 0);
  EXPECT_EQ(Ptyctl({"run", "--", "sh", "-c", "exit 203"}, user()).status, 203);
}

TEST_P(Contract, TheTerminalBelongsToTheUser) {
  EXPECT_EQ(RunToEnd(client(), ScriptRequest("echo ok > \"$(tty)\"; stat -c %U \"$(tty)\"")),
            "ok\r\n" + user() + "\r\n");
}

TEST_P(Contract, TwoHundredSessionsLeaveNothing) {
  NoteResources();
  const std::vector<wire::Request> kinds = {SpawnRequest({"true"}), SpawnRequest({"sleep", "300"}),
                                            SpawnRequest({"/missing"}), SpawnRequest({"false"})};
  for (int batch = 0; batch < 10; ++batch) {
    std::vector<uint64_t> requests;
    for (size_t i = 0; i < 20; ++i) requests.push_back(client().Send(kinds[i % kinds.size()]));
    std::vector<uint64_t> removals;
    for (const uint64_t request : requests) {
      const wire::Reply reply = client().Receive(request);
      if (reply.has_session())
        removals.push_back(client().Send(RemoveRequest(reply.session().id())));
    }
    ASSERT_EQ(removals.size(), 15);
    for (const uint64_t removal : removals) ASSERT_EQ(Refusal(client().Receive(removal)), "none");
  }
  ExpectNothingLeft();
}

TEST_P(Contract, AStalledViewerNeitherBlocksNorBloats) {
  constexpr uint64_t kFloodBytes = 17'000'000;
  const std::string id = client().SpawnReady(
      "stty -echo; printf READY; read line; yes 0123456789abcde | head -n 1000000");
  Driver viewer = Connect();
  const uint64_t stream = viewer.Send(WatchRequest(id, 5));
  viewer.Receive(stream);
  const size_t resident_before = ResidentBytes(server().pid());
  client().Write(id, "\n");
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_LT(ResidentBytes(server().pid()), resident_before + kFloodBytes / 2);

  uint64_t cursor = 5;
  int gaps = 0;
  for (wire::Reply reply = viewer.Receive(stream); !reply.has_done();
       reply = viewer.Receive(stream)) {
    const wire::Event& event = reply.event();
    if (event.has_gap()) {
      ASSERT_EQ(std::exchange(cursor, event.gap().to()), event.gap().from());
      ++gaps;
    } else if (event.has_output()) {
      ASSERT_EQ(event.output().cursor(), cursor);
      cursor += event.output().data().size();
    }
  }
  EXPECT_GE(gaps, 1);
  EXPECT_EQ(cursor, 5 + kFloodBytes);
}

TEST_P(Contract, RunOutlivesItsInput) {
  const Finished run = Execute(
      PtyctlCommand({"run", "--", "sh", "-c", "cat; sleep 0.2; echo late"}, user()), "hi\n");
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run.out, "hi\nlate\n");
}

TEST_P(Contract, OutputAfterTheCommandReopensItsTerminalIsKept) {
  EXPECT_EQ(RunToEnd(client(), ScriptRequest("exec <&- >&- 2>&-; sleep 0.1; echo back > /dev/tty")),
            "back\r\n");
}

}  // namespace
}  // namespace ptyd::test
