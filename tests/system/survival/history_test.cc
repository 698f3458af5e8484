// The journal's records, and `ptyctl history` on top of them.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "supervisor/daemon/journal/fields.h"
#include "tests/support/connection.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

constexpr char kRebootOwner[] = "before the reboot";

Args EventsOf(const Json& history) {
  Args events;
  for (const Json& record : history.items()) events.push_back(record["event"].text());
  return events;
}

std::string Journalctl(const Args& args) {
  OutputOf({.argv = {"journalctl", "--sync"}});
  Args argv = {"journalctl", "--quiet", "--all"};
  argv.insert(argv.end(), args.begin(), args.end());
  return OutputOf({.argv = argv});
}

Suspended SuspendJournald() {
  return Suspended(
      std::stoi(Systemctl({"show", "--value", "--property=MainPID", "systemd-journald"})));
}

// An entry like the daemon's, with the fields that journald should add written in by hand.
std::string Forgery(const std::string& owner, const Daemon& daemon) {
  return absl::StrCat("MESSAGE=forged\nMESSAGE_ID=", kMessageIds.at(wire::Record::END),
                      "\nPTYD_UID=", LookUp("alice").uid, "\nPTYD_OWNER=", owner,
                      "\nPTYD_SESSION=pty_00000000\nPTYD_RESULT=success\nSYSLOG_IDENTIFIER=ptyd"
                      "\n_UID=",
                      LookUp(daemon.user()).uid, "\n_PID=", daemon.pid(),
                      "\n_SYSTEMD_UNIT=ptyd.service\n_SYSTEMD_USER_UNIT=ptyd.service\n");
}

TEST_P(Managed, HistoryHasOneRecordForEachSpawnDenialStopAndEnd) {
  const std::string owner = RandomHex(8);
  const std::string id = PtyctlOk({"--owner", owner, "spawn", "--name", "nap", "--", "sh", "-c",
                                   "exec sleep 300", "two\nlines", ""});
  const Json session = StatusOf(id);
  EXPECT_EQ(Ptyctl({"--owner", owner, "spawn", "--profile", "missing", "--", "true"}).status, 125);
  PtyctlOk({"stop", id});
  PtyctlOk({"rm", id});
  const Json history = PtyctlJson({"--owner", owner, "history"});
  ASSERT_EQ(EventsOf(history), (Args{"spawn", "denial", "stop", "end"}));
  for (const char* key :
       {"id", "unitName", "name", "uid", "owner", "profile", "command", "args", "cwd", "pid"}) {
    EXPECT_EQ(history[0][key], session[key]) << key;
    EXPECT_EQ(history[3][key], session[key]) << key;
  }
  EXPECT_CONTAINS(history[1]["reason"].text(), "missing");
  EXPECT_EQ(history[3]["result"], "stopped");
  EXPECT_EQ(history[3]["exitSignal"], "SIGTERM");
  EXPECT_EQ(EventsOf(PtyctlJson({"--owner", owner, "history", "--limit", "2"})),
            (Args{"stop", "end"}));
  const std::string table = PtyctlOk({"--owner", owner, "history"});
  EXPECT_CONTAINS(table, "stopped");
  EXPECT_EQ(Args(absl::StrSplit(table, '\n')).size(), 5) << table;
}

TEST_P(Managed, HistoryIsFilteredBeforeItIsCutToTheLimit) {
  const std::string owner = RandomHex(8);
  const auto history = [&](Args filters) {
    filters.insert(filters.begin(), {"--owner", owner, "history"});
    return PtyctlJson(filters);
  };
  Ptyctl({"--owner", owner, "spawn", "--profile", "missing", "--", "true"});
  const Json first = AwaitEnd(Spawn("true", {"--owner", owner, "--name", "first"}));
  const std::string between = absl::StrCat("@", UnixMicrosNow() / 1000 + 1, "ms");
  const Json second = AwaitEnd(Spawn("true", {"--owner", owner}));

  EXPECT_EQ(EventsOf(history({"--denied", "-n", "1"})), Args{"denial"});
  for (const char* key : {"id", "name", "unitName"}) {
    const Json found = history({"--session", first[key].text(), "-n", "2"});
    EXPECT_EQ(EventsOf(found), (Args{"spawn", "end"})) << key;
    EXPECT_EQ(found[0]["id"], first["id"]) << key;
  }
  EXPECT_EQ(history({"--session", first["id"].text().substr(0, 11)}).size(), 2);
  EXPECT_EQ(history({"--until", between, "-n", "1"})[0]["id"], first["id"]);
  EXPECT_EQ(EventsOf(history({"--since", between})), (Args{"spawn", "end"}));
  EXPECT_EQ(history({"--since", "-1h", "--until", "+1h", "--uid", "alice"}).size(), 5);
  EXPECT_EQ(history({"--until", "-1h"}).size(), 0);
  EXPECT_EQ(history({"--until", "1960-01-01"}).size(), 0);
  EXPECT_EQ(history({"--since", "+1min"}).size(), 0);
  EXPECT_EQ(Ptyctl({"history", "--uid", "bob"}).status, 125);
  if (mode() != Mode::kSystem) return;
  EXPECT_EQ(PtyctlJson({"--owner", owner, "history", "--uid", "alice"}, "root").size(), 5);
  EXPECT_EQ(PtyctlJson({"--owner", owner, "history", "--uid", "bob"}, "root").size(), 0);
  EXPECT_EQ(PtyctlJson({"history", "--session", second["id"].text()}, "bob").size(), 0);
}

TEST_F(SystemTest, HistoryThatIsTooLongForAFrameComesWhole) {
  constexpr int kDenials = 400;
  const std::string owner = RandomHex(8);
  UsePolicy("[quotas]\nspawn_burst = 1000\n[profiles.default]\ndefault_for = [\"*\"]\n");
  Connection alice(daemon().socket_path(), "alice");
  wire::Request request;
  request.set_owner(owner);
  wire::Spawn& spawn = *request.mutable_spawn();
  spawn.set_profile("missing");
  spawn.set_cwd("/" + std::string(4000, 'd'));
  spawn.add_argv(std::string(4000, 'a'));
  for (int i = 0; i < kDenials; ++i) {
    spawn.set_name(std::to_string(i));
    ASSERT_TRUE(alice.Ask(request).has_error());
  }
  const Json history = PtyctlJson({"--owner", owner, "history", "--since", "-1h"});
  ASSERT_EQ(history.size(), kDenials);
  for (int i = 0; i < kDenials; ++i) ASSERT_EQ(history[i]["name"], std::to_string(i));
  EXPECT_CONTAINS(Ptyctl({"--owner", owner, "history", "--denied"}).err, "the newest 200");
}

TEST_P(Managed, JournalctlShowsTheRecordsAndNoSecrets) {
  const std::string secret = RandomHex(16);
  const std::string id =
      Spawn("read line; echo $line $SECRET; exit 3", {"--env", "SECRET=" + secret});
  PtyctlOk({"write", id, secret + "\n"});
  const std::string unit = AwaitEnd(id)["unitName"].text();
  PtyctlOk({"history"});
  const Json end =
      Json::Parse(Journalctl({"--output=json", "PTYD_SESSION=" + id, "PTYD_RESULT=exit-code"}));
  EXPECT_EQ(end["MESSAGE_ID"], kMessageIds.at(wire::Record::END));
  EXPECT_EQ(end["PTYD_UNIT"], unit);
  EXPECT_EQ(end["PTYD_PROFILE"], "default");
  EXPECT_EQ(end["PTYD_COMMAND"], "sh -c \"read line; echo $line $SECRET; exit 3\"");
  const std::string option = mode() == Mode::kUser ? "--user-unit=" : "--unit=";
  EXPECT_CONTAINS(OutputOf({.argv = {"journalctl", option + unit}, .user = daemon().user()}),
                  "Ended " + id);
  EXPECT_LACKS(Journalctl({"--output=export", "--lines=200"}), secret);
}

TEST_F(SystemTest, TheCatalogExplainsEveryMessage) {
  Journalctl({"--update-catalog"});
  for (const char* id : kMessageIds)
    EXPECT_CONTAINS(Journalctl({"--dump-catalog", id}), "Defined-By: ptyd");
  EXPECT_CONTAINS(Journalctl({"--dump-catalog", kLossMessageId}), "Defined-By: ptyd");
}

TEST_P(Managed, HistoryIgnoresForgedRecords) {
  const std::string owner = RandomHex(8);
  const std::string forgery = Forgery(owner, daemon());
  for (const char* user : {"alice", "bob", "root"}) {
    EXPECT_EQ(Execute({.argv = {"logger", "--journald"}, .user = user}, forgery).status, 0);
  }
  // With journald held up, the forger is gone before anyone can look up its unit.
  {
    const Suspended journald = SuspendJournald();
    Execute({.argv = {"logger", "--journald"}, .user = daemon().user()}, forgery);
  }
  ASSERT_EQ(Journalctl({"--output=cat", "PTYD_OWNER=" + owner}), "forged\nforged\nforged\nforged");
  PtyctlOk({"--owner", owner, "run", "--", "true"});
  EXPECT_EQ(EventsOf(PtyctlJson({"--owner", owner, "history"})), (Args{"spawn", "end"}));
}

TEST_P(Managed, HistoryKeepsWhatJournaldReadAfterTheDaemonDied) {
  const std::string owner = RandomHex(8);
  Driver client = Connect();
  wire::Request request = SpawnRequest({"sleep", "300"});
  request.set_owner(owner);
  client.Spawn(request);
  PtyctlOk({"history"});
  // A new journald knows nothing of the daemon.
  Systemctl({"restart", "systemd-journald"});
  {
    const Suspended journald = SuspendJournald();
    daemon().Stop();
  }
  daemon().Start();
  Journalctl({"--lines=0"});
  EXPECT_EQ(EventsOf(PtyctlJson({"--owner", owner, "history"})), (Args{"spawn", "stop", "end"}));
}

TEST_P(Managed, TheJournalShowsEscapedTextAndHistoryTheExactOne) {
  // CSI, and the right-to-left override.
  const std::string odd = std::string("a\xc2\x9b") + "31m\xe2\x80" + "\xae";
  const std::string escaped = R"(a\xc2\x9b31m\xe2\x80\xae)";
  const std::string tag = RandomHex(8);
  const TempDir dir;
  PutFile(dir / odd + "/file", "", "alice");
  const std::string id = PtyctlOk(
      {"--owner", tag + odd, "spawn", "--name", odd, "--cwd", dir / odd, "--", "true", odd});
  AwaitEnd(id);
  const Json history = PtyctlJson({"--owner", tag + odd, "history"});
  ASSERT_EQ(history.size(), 2);
  EXPECT_EQ(history[0]["args"][0], odd);
  EXPECT_EQ(history[0]["name"], odd);
  EXPECT_EQ(history[0]["cwd"], dir / odd);
  EXPECT_EQ(PtyctlJson({"--owner", tag + escaped, "history"}).size(), 0);

  const Json spawn = Json::Parse(Journalctl(
      {"--output=json", "PTYD_SESSION=" + id, absl::StrCat("MESSAGE_ID=", kMessageIds[0])}));
  for (const char* field : {"MESSAGE", "PTYD_COMMAND", "PTYD_NAME", "PTYD_OWNER", "PTYD_CWD"})
    EXPECT_CONTAINS(spawn[field].text(), escaped) << field;
}

// A user's manager waits for journald itself.
TEST_F(SystemTest, ARestartGoesAheadWhileJournaldIsStoppedAndCountsTheLostRecords) {
  const std::string owner = RandomHex(8);
  const std::string id = Spawn(kCat);
  PtyctlOk({"history"});
  // More than journald's socket holds.
  const size_t denials = std::stoul(Contents("/proc/sys/net/unix/max_dgram_qlen")) + 20;
  {
    const Suspended journald = SuspendJournald();
    Driver client(daemon(), "alice");
    wire::Request denied = SpawnRequest({"true"});
    denied.set_owner(owner);
    denied.mutable_spawn()->set_profile("missing");
    for (size_t sent = 0; sent < denials; ++sent)
      ASSERT_TRUE(Eventually([&] { return Refusal(client.Ask(denied)) != "LIMIT_REACHED"; }));
    // The second daemon cannot report the count either, and hands it on.
    daemon().Restart();
    daemon().Restart();
    EXPECT_EQ(StatusOf(id)["state"], "running");
  }
  std::string lost;
  ASSERT_TRUE(Eventually([&] {
    lost = Journalctl({"--output=cat", "--output-fields=PTYD_LOST_RECORDS",
                       absl::StrCat("_PID=", daemon().pid()),
                       absl::StrCat("MESSAGE_ID=", kLossMessageId)});
    return !lost.empty();
  }));
  const size_t kept = PtyctlJson({"--owner", owner, "history", "--limit", "1000"}).size();
  EXPECT_EQ(lost, std::to_string(denials - kept));
}

TEST_F(SystemTest, HistoryIsOnlyTheCallersOwn) {
  const std::string owner = RandomHex(8);
  PtyctlOk({"--owner", owner, "run", "--", "true"}, "bob");
  EXPECT_EQ(PtyctlJson({"--owner", owner, "history"}, "bob").size(), 2);
  EXPECT_EQ(PtyctlJson({"--owner", owner, "history"}, "alice").size(), 0);
  EXPECT_EQ(Ptyctl({"--owner", owner, "history", "--all-users"}, "alice").status, 125);
  EXPECT_EQ(EventsOf(PtyctlJson({"--owner", owner, "history", "--all-users"}, "root")),
            (Args{"spawn", "end", "denial"}));
}

// AfterRebootHistory reads what this leaves.
TEST_P(Managed, HistoryOutlastsTheService) {
  EXPECT_EQ(Ptyctl({"--owner", kRebootOwner, "run", "--", "sh", "-c", "exit 42"}).status, 42);
  daemon().Stop();
  daemon().Start();
  Journalctl({"--lines=0"});
  EXPECT_EQ(PtyctlJson({"--owner", kRebootOwner, "history", "--limit", "1"})[0]["exitCode"], 42);
}

class AfterRebootHistory : public ModeTest {};
INSTANTIATE_TEST_SUITE_P(, AfterRebootHistory, SystemdModes(), testing::PrintToStringParamName());

TEST_P(AfterRebootHistory, HasTheRecordsOfTheLastBoot) {
  const Json history = PtyctlJson({"--owner", kRebootOwner, "history"});
  ASSERT_EQ(EventsOf(history), (Args{"spawn", "end"}));
  EXPECT_EQ(history[1]["exitCode"], 42);
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

}  // namespace
}  // namespace ptyd::test
