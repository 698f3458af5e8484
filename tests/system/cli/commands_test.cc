#include <algorithm>

#include "absl/strings/str_split.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

using CommandsTest = SystemTest;

TEST_F(CommandsTest, JsonHasTheDocumentedFields) {
  const Json live = PtyctlJson({"spawn", "--name", "build", "--cwd", "/usr", "sleep", "1000"});
  EXPECT_EQ(live["unitName"].text().substr(0, 12), "pty-" + live["id"].text().substr(4));
  EXPECT_EQ(live["name"], "build");
  EXPECT_EQ(live["uid"], LookUp("alice").uid);
  EXPECT_EQ(live["owner"], "");
  EXPECT_EQ(live["profile"], "default");
  EXPECT_EQ(live["command"], "sleep");
  EXPECT_EQ(live["args"].Dump(), R"(["1000"])");
  EXPECT_EQ(live["cwd"], "/usr");
  EXPECT_TRUE(IsAlive(static_cast<pid_t>(live["pid"].number())));
  EXPECT_EQ(live["cols"], 120);
  EXPECT_EQ(live["rows"], 40);
  EXPECT_EQ(live["cursor"], 0);
  EXPECT_EQ(live["state"], "running");
  EXPECT_FALSE(live.has("result"));
}

TEST_F(CommandsTest, StatusSaysHowItEndedAndWhoStoppedIt) {
  const std::string id = Spawn("exec sleep 1000", {"--timeout", "90min"});
  const Json ended = Json::Parse(PtyctlOk({"stop", id, "--json"}));
  EXPECT_EQ(ended["result"], "stopped");
  EXPECT_EQ(ended["exitCode"], nullptr);
  EXPECT_EQ(ended["exitSignal"], "SIGTERM");
  EXPECT_EQ(ended["stoppedByUid"], LookUp("alice").uid);
  EXPECT_GE(ended["endedAtMs"].number(), ended["startedAtMs"].number());
  const std::string text = PtyctlOk({"status", id});
  for (const char* part : {"exited: stopped (SIGTERM)", "Stopped by:", "alice (uid",
                           "Ended:", "timeout 1h 30min", "sh -c 'exec sleep 1000'"}) {
    EXPECT_CONTAINS(text, part);
  }
}

TEST_F(CommandsTest, ListIsAlignedAroundWideCharacters) {
  const std::string failed = Spawn("exit 3", {"--name", "a-long-name"});
  AwaitEnd(failed);
  const std::string live = Spawn("exec sleep 1000", {"--name", "木木"});
  const Args lines = absl::StrSplit(PtyctlOk({"list"}), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_CONTAINS(lines[0], "ID            NAME         STATE        TIME");
  EXPECT_CONTAINS(lines[1], failed + "  a-long-name  exit-code 3  ");
  EXPECT_CONTAINS(lines[2], live + "  木木         running      ");
}

TEST_F(CommandsTest, NoControlCharacterOfASessionReachesTheViewer) {
  const std::string nasty = "\x1b]0;x\a\xc2\x9b\r\xff";
  const std::string id = PtyctlOk({"spawn", "--title", nasty, "--", "echo", nasty});
  const auto plain = [](char c) { return c == '\n' || (c >= ' ' && c < 0x7f); };
  for (const Args& args : {Args{"list"}, Args{"status", id}, Args{"--json", "status", id}}) {
    const std::string text = PtyctlOk(args);
    EXPECT_CONTAINS(text, "]0;x");
    EXPECT_TRUE(std::ranges::all_of(text, plain)) << Printable(text);
  }
  EXPECT_TRUE(std::ranges::all_of(Ptyctl({"run", nasty}).err, plain));
}

TEST_F(CommandsTest, OnATerminalListIsColouredAndFits) {
  Spawn("exec sleep 1000 # " + std::string(300, 'x'));
  Command list = PtyctlCommand({"list"});
  list.terminal = {.cols = 70};
  EXPECT_CONTAINS(Process(list).Wait().out, "\x1b[32mrunning\x1b[0m");
  list.env = {"NO_COLOR=1"};
  const Args lines = absl::StrSplit(Process(list).Wait().out, "\r\n");
  EXPECT_EQ(lines.at(1).find("…"), 69);
}

TEST_F(CommandsTest, MisuseIs125AndNamesTheMistake) {
  const std::pair<Args, const char*> cases[] = {
      {{}, "COMMAND is missing"},
      {{"frobnicate"}, "unknown command \"frobnicate\""},
      {{"run"}, "COMMAND is missing"},
      {{"run", "--nope", "true"}, "unknown option --nope"},
      {{"run", "--timeout", "soon", "true"}, "--timeout: \"soon\" is not a duration"},
      {{"run", "--memory", "0", "true"}, "--memory: must be above 0"},
      {{"run", "--env", "NAME", "true"}, "NAME=value"},
      {{"run", "--name", "\xff", "true"}, "UTF-8"},
      {{"run", "--profile", "", "true"}, "--profile: must not be empty"},
      {{"run", "--cwd", "", "true"}, "--cwd: must not be empty"},
      {{"--owner", "", "list"}, "--owner: must not be empty"},
      {{"--user", "--socket", "/x", "list"}, "two daemons"},
      {{"-H", "a", "-H", "b", "check"}, "more than one -H"},
      {{"resize", "x", "80"}, "such as 80x24"},
      {{"signal", "x", "NOPE"}, "is not a signal"},
      {{"status", "pty_00000000"}, "PTY session not found"}};
  for (const auto& [args, words] : cases) {
    Command command{.argv = args, .user = "alice"};
    command.argv.insert(command.argv.begin(), "ptyctl");
    daemon();
    const Finished finished = Execute(command);
    EXPECT_EQ(finished.status, 125) << words;
    EXPECT_EQ(finished.out, "");
    EXPECT_CONTAINS(finished.err, words);
  }
}

TEST_F(CommandsTest, EveryCommandHasHelpWithAnExample) {
  EXPECT_EQ(PtyctlOk({"--version"}), "ptyctl " + PtyctlJson({"check"})["version"].text());
  EXPECT_EQ(PtyctlOk({"help"}), PtyctlOk({"--help"}));
  const Args parts = absl::StrSplit(PtyctlOk({"--help"}), absl::MaxSplits("Commands:\n", 1));
  const Args rows = absl::StrSplit(parts.at(1).substr(0, parts.at(1).find("\n\n")), '\n');
  ASSERT_GE(rows.size(), 12);
  for (const std::string& row : rows) {
    Args args = absl::StrSplit(row.substr(2, row.find("  ", 2) - 2), ' ');
    args.emplace_back("--help");
    EXPECT_CONTAINS(PtyctlOk(args), "Examples:\n");
  }
}

TEST_F(CommandsTest, RemoveCarriesOnPastAMissingSession) {
  const Finished removed = Ptyctl({"rm", Spawn("true"), "ghost", Spawn("exec sleep 1000")});
  EXPECT_EQ(removed.status, 125);
  EXPECT_CONTAINS(removed.err, "ghost: PTY session not found");
  EXPECT_EQ(PtyctlOk({"list", "--json"}), "[]");
}

}  // namespace
}  // namespace ptyd::test
