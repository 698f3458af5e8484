// `ptyctl exec` and the library's Exec, in real bash and zsh with start-up files of their own.

#include "ptyd/shell.h"

#include <array>
#include <csignal>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/support/client.h"
#include "tests/system/terminal/fixture.h"

namespace ptyd::test {
namespace {

constexpr char kBashStartUp[] = R"(
PS1='\[\e[32m\]first line\[\e[m\]\nmine> '
PROMPT_COMMAND='prompts=$((prompts + 1))'
alias greet='echo hello from the start-up file'
)";
constexpr char kZshStartUp[] = R"(
PROMPT=$'%F{green}first line%f\nmine> ' RPROMPT='%~'
precmd() { prompts=$((prompts + 1)); }
alias greet='echo hello from the start-up file'
)";

class ShellTest : public TerminalTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    PutFile(home_ / ".bashrc", kBashStartUp, "alice");
    PutFile(home_ / ".zshrc", kZshStartUp, "alice");
    PtyctlOk({"spawn", "--name", "sh", "--size", "80x24", "--cwd", home_.path(), "--env",
              "HOME=" + home_.path(), "--env", "LANG=C.UTF-8", "--env", "TERM=xterm", "--",
              GetParam()});
    client_ = ConnectAs(daemon(), "alice");
  }

  ExecResult Run(const std::string& command, ExecOptions options = {}) {
    options.deadline = std::min(options.deadline, After(kPatience));
    if (options.busy_timeout == ExecOptions().busy_timeout) options.busy_timeout = kPatience;
    return Must(Exec(*client_, "sh", command, options));
  }

  ExecResult Resume(uint64_t since = 0) {
    return Must(ResumeExec(*client_, "sh", {.deadline = After(kPatience), .since = since}));
  }

  // "STATUS:OUTPUT", with the reason in place of a status that there is not.
  static std::string Told(const ExecResult& result) {
    const std::string status = result.exit_code ? std::to_string(*result.exit_code)
                                                : std::string(ReasonName(result.reason));
    return status + ":" + result.Output();
  }
  std::string Tell(const std::string& command) { return Told(Run(command)); }

  void Type(const std::string& keys) { Must(client_->Write("sh", keys)); }

  // Presses Ctrl-C once the command has printed "ready", and gives its status.
  std::optional<int> Interrupted(const std::string& command) {
    const ExecResult started = Run(command, {.deadline = kNoWait});
    Await("sh", {"--since", std::to_string(started.start_cursor), "--for", "^ready$"});
    Type("\x03");
    return Resume().exit_code;
  }

  const TempDir home_;
  std::optional<Client> client_;
};

TEST_P(ShellTest, GivesOutputAndStatusAndKeepsTheShellsState) {
  EXPECT_EQ(Tell("greet"), "0:hello from the start-up file\n");
  EXPECT_EQ(Tell("printf 'a\\n\\nno newline'; (exit 7)"), "7:a\n\nno newline");
  EXPECT_EQ(Tell("echo $?"), "0:7\n");
  EXPECT_EQ(Tell(""), "0:");
  EXPECT_EQ(Run("mkdir 'a;b é'; cd a*; declare v=1; f() { echo f$v; }; sleep 600 &").cwd,
            home_ / "a;b é");
  EXPECT_EQ(Tell("f; kill -0 $! # a comment"), "0:f1\n");
  EXPECT_EQ(Tell("echo $prompts"), "0:7\n");
  EXPECT_GE(Run("sleep 0.05").duration, std::chrono::milliseconds(50));
  EXPECT_EQ(Tell("exec >/dev/null 2>&1; echo unseen; false"), "1:");
}

TEST_P(ShellTest, APersonSeesTheCommandsAsIfTheyWereTyped) {
  Run("echo one");
  const ExecResult second = Run("cat <<END\ntwo\nEND");
  Await("sh", {"--input"});
  const std::string seen =
      "first line\nmine> echo one\none\nfirst line\nmine> cat <<END\ntwo\nEND\ntwo\nfirst line\n";
  EXPECT_TRUE(PtyctlOk({"screen", "sh"}).starts_with(seen)) << PtyctlOk({"screen", "sh"});
  EXPECT_TRUE(PtyctlOk({"read", "sh"}).starts_with(seen)) << PtyctlOk({"read", "sh"});
  const Text again =
      Must(ReadText(*client_, "sh", {.offset = second.text.first_line - 1, .limit = 1}));
  EXPECT_EQ(again.lines, second.text.lines);
  EXPECT_CONTAINS(Tell("fc -l -3"), "echo one");
}

std::string RandomText(std::mt19937& random, size_t size) {
  static const std::vector<std::string> pieces = {
      "\t", "!",  "!!", "!$", "\\", "\\n", "'", "\"",   "`", "$(",   "${x}", "\n", "\n\n", " ",
      "  ", "^a", ",",  "#",  "%s", "*",   "~", "word", "é", "日本", "😀",    "}",  ";",    "&"};
  std::string text;
  while (text.size() < size) text += pieces[random() % pieces.size()];
  return text;
}

TEST_P(ShellTest, ArbitraryTextComesBackUnchanged) {
  std::mt19937 random(17);
  std::vector<std::string> texts = {"C:\\temp\\new", RandomText(random, 60'000),
                                    std::string(60'000, 'x')};
  for (const size_t width : {79, 80, 81, 160}) texts.emplace_back(width, 'w');
  for (int i = 0; i < 30; ++i) texts.push_back(RandomText(random, random() % 400));
  for (const std::string& text : texts) {
    ASSERT_EQ(Tell("cat <<'THE END'\n" + text + "\nTHE END"), "0:" + text + "\n");
    if (text.size() > 1000) continue;
    ASSERT_EQ(Tell("printf %s '" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'"), "0:" + text);
  }
}

// Clean text would not show these, so the shell says what it got.
TEST_P(ShellTest, EveryByteButNulArrives) {
  std::string bytes;
  std::string hex;
  for (int byte = 1; byte < 256; ++byte) {
    if (byte == '\'') continue;
    bytes += static_cast<char>(byte);
    hex += absl::StrFormat("%02x", byte);
  }
  EXPECT_EQ(Tell("printf %s '" + bytes + "' | od -An -v -tx1 | tr -d ' \\n'"), "0:" + hex);
  EXPECT_EQ(GetErrorReason(Exec(*client_, "sh", std::string("a\0b", 3)).status()),
            ErrorReason::kBadRequest);
  EXPECT_EQ(GetErrorReason(Exec(*client_, "sh", std::string(kMaxExecBytes + 1, ':')).status()),
            ErrorReason::kLimitReached);
}

TEST_P(ShellTest, ReplayedOutputEndsNoWait) {
  Run("true");
  Run("echo 'open");
  Run("(exit 3)");
  PutFile(home_ / "earlier", RawOutput("sh"), "alice");
  // That includes all that the terminal has been sent for this very command.
  const ExecResult asking = Run("set -x; cat earlier; ptyctl read --raw sh; read x; (exit 9)");
  EXPECT_EQ(ReasonName(asking.reason), "input");
  Type("\r");
  EXPECT_EQ(Resume().exit_code, 9);
}

TEST_P(ShellTest, TheEndsSecretIsNeitherExportedNorTraced) {
  Run("set -avx; BASH_XTRACEFD=1; trap 'echo \"$BASH_COMMAND$ZSH_DEBUG_CMD\"' DEBUG");
  const std::string output = Run("env").Output();
  EXPECT_LACKS(output, "_ptyd_k=");
  const std::string key = Must(client_->Watch("sh", {.command = true})).session().command->key;
  EXPECT_EQ(Occurrences(RawOutput("sh"), key.substr(key.find(' ') + 1, 32)), 1U);
}

TEST_P(ShellTest, IncompleteTextRunsNothingAndLeavesTheShellUsable) {
  for (const char* rest : {"echo 'a", "echo \"a", "echo $(", "echo a \\", "cat <<END\nx", "if true",
                           "for x in a", "true &&", "true |", "f() {"}) {
    EXPECT_EQ(Tell(absl::StrCat("touch ran\n", rest)), "incomplete:") << rest;
  }
  EXPECT_EQ(Tell("if true"), "incomplete:");
  EXPECT_FALSE(Exists(home_ / "ran"));
  const ExecResult wrong = Run("echo )");
  EXPECT_GT(wrong.exit_code, 0);
  EXPECT_CONTAINS(wrong.Output(), "error");
  EXPECT_EQ(Tell("echo fine"), "0:fine\n");
}

TEST_P(ShellTest, OptionsAliasesAndHooksChangeNothing) {
  Run("alias read=false eval=false printf=false builtin=false; set -uC; IFS=x");
  EXPECT_EQ(Tell("echo a"), "0:a\n");
  EXPECT_EQ(Run("echo $unset_variable").exit_code, 1);
  EXPECT_EQ(Tell("PROMPT_COMMAND='echo noise'; precmd() { echo noise; }; PS1='$ '"), "0:");
  EXPECT_EQ(Interrupted("echo ready; while :; do :; done"), 130);
  Run("unset -f _ptyd_begin");
  EXPECT_EQ(Tell("set -o vi; echo b"), "0:b\n");
  Run("set -x");
  EXPECT_LACKS(Tell("echo traced"), "ptyd");
  Run("set +x; set -e");
  EXPECT_EQ(Tell("false && true"), "1:");
  const ExecResult ended = Run("(exit 4); echo not reached");
  EXPECT_EQ(Told(ended), "shell-ended:");
  EXPECT_EQ(ended.session.outcome->exit_code(), 4);
  EXPECT_EQ(GetErrorReason(Exec(*client_, "sh", "true").status()), ErrorReason::kSessionEnded);
}

TEST_P(ShellTest, WhatAPersonLeftAtThePromptIsNotRun) {
  Run("set -o vi");
  for (const char* keys : {"touch ran ", "touch ran &&\r", "touch ran '\r", "touch ran\x1b"}) {
    Await("sh", {"--input"});
    Type(keys);
    EXPECT_EQ(Tell("echo mine"), "0:mine\n") << keys;
  }
  EXPECT_FALSE(Exists(home_ / "ran"));
}

TEST_P(ShellTest, ACommandThatAsksIsAnsweredAndResumed) {
  const ExecResult asking =
      Run("printf 'Name? '; read name; stty -echo; read word; stty echo; "
          "echo $name ${#word}; (exit 5)");
  EXPECT_EQ(Told(asking), "input:Name? ");
  EXPECT_EQ(Told(Run("touch ran", {.busy_timeout = std::chrono::milliseconds(0)})), "busy:");
  Type("Ada\r");
  const ExecResult secret = Resume(asking.text.cursor);
  EXPECT_EQ(Told(secret), "password:Ada\n");
  Type("swordfish\r");
  EXPECT_EQ(Told(Resume(secret.text.cursor)), "5:Ada 9\n");
  EXPECT_EQ(Told(Resume()), "5:Name? Ada\nAda 9\n");
  EXPECT_FALSE(Exists(home_ / "ran"));
}

TEST_P(ShellTest, AShellThatWasReplacedGivesNoStatusAndWorksAgain) {
  EXPECT_EQ(ReasonName(Run("exec " + GetParam()).reason), "unmarked");
  EXPECT_EQ(Tell("outer=1; greet"), "0:hello from the start-up file\n");
  EXPECT_EQ(ReasonName(Run(GetParam() == "bash" ? "zsh" : "bash").reason), "input");
  EXPECT_EQ(Tell("echo ${outer-inner}"), "0:inner\n");
  EXPECT_EQ(ReasonName(Run("exit").reason), "unmarked");
  EXPECT_EQ(Tell("echo $outer"), "0:1\n");
  EXPECT_EQ(ReasonName(Run("exec python3 -q").reason), "input");
  EXPECT_EQ(Tell("true"), "not-a-shell:");
}

TEST_P(ShellTest, NothingIsTypedIntoAScriptThatAsks) {
  Await("sh", {"--input"});
  Type("bash -c 'read -n1 -p \"ready$((1))\" key; read -e line; touch ran'\r");
  Await("sh", {"--for", "ready1"});
  for (const char* answer : {"y", "\x03"}) {
    Await("sh", {"--input"});
    EXPECT_EQ(Told(Run("true", {.busy_timeout = std::chrono::milliseconds(0)})), "busy:");
    Type(answer);
  }
  EXPECT_EQ(Tell("test -e ran"), "1:");
}

TEST_P(ShellTest, CallersAtOnceTakeTurnsOrAreToldThatItIsBusy) {
  Run("true");
  std::vector<std::unique_ptr<Process>> callers;
  for (int i = 1; i <= 6; ++i) {
    const std::string line = absl::StrCat("echo ", i, " | tee -a log; (exit ", i, ")");
    callers.push_back(std::make_unique<Process>(PtyctlCommand({"exec", "sh", line})));
  }
  size_t ran = 0;
  for (int i = 1; i <= 6; ++i) {
    const Finished caller = callers[i - 1]->Wait();
    if (Contains(caller.err, "was not run")) continue;
    EXPECT_EQ(caller.status, i) << caller.err;
    EXPECT_EQ(caller.out, absl::StrCat(i, "\n"));
    ++ran;
  }
  EXPECT_GT(ran, 0U);
  EXPECT_EQ(Occurrences(Contents(home_ / "log"), "\n"), ran);
}

TEST_P(ShellTest, TheStatusOutlastsTheRingAndABackgroundJobsOutput) {
  Run(kOverflowRing + "touch done; (exit 6)", {.deadline = kNoWait});
  ASSERT_TRUE(Eventually([&] { return Exists(home_ / "done"); }));
  const ExecResult late = Resume();
  EXPECT_EQ(late.exit_code, 6);
  EXPECT_FALSE(late.text.gaps.empty());
  EXPECT_TRUE(late.Output().ends_with("040000\n"));
  Run("while sleep 0.01; do echo noise; done &");
  for (int i = 0; i < 10; ++i) EXPECT_EQ(Run(absl::StrCat("(exit ", i, ")")).exit_code, i);
}

INSTANTIATE_TEST_SUITE_P(, ShellTest, testing::Values("bash", "zsh"),
                         [](const auto& shell) { return shell.param; });

using ExecModeTest = ModeTest;

TEST_P(ExecModeTest, CreatesAShellOnceInASandboxToo) {
  const TempDir project;
  for (const std::string profile : {"default", "sandbox"}) {
    const auto exec = [&](const std::string& line) {
      return Ptyctl(
          {"exec", "--create", "--profile", profile, "--cwd", project.path(), profile, line});
    };
    EXPECT_EQ(exec("v=kept; false").status, 1);
    EXPECT_EQ(exec("echo \"$v\"").out, "kept\n");
    const Finished ended = exec("exit 3");
    EXPECT_EQ(ended.status, 3);
    EXPECT_CONTAINS(ended.err, "the shell has ended");
    EXPECT_EQ(exec("echo ${v-new}").out, "new\n");
  }
}

INSTANTIATE_TEST_SUITE_P(, ExecModeTest, AllModes(), testing::PrintToStringParamName());

using ExecTest = TerminalTest;

TEST_F(ExecTest, AnotherProcessGetsTheStatusAfterARestart) {
  const TempDir directory;
  PtyctlOk({"exec", "--create", "--cwd", directory.path(), "sh", "mkfifo gate"});
  const Finished left =
      Ptyctl({"exec", "--timeout", "0", "--attended", "sh", "cat gate; (exit 8)"});
  EXPECT_EQ(left.status, 124);
  EXPECT_CONTAINS(left.err, "still running");
  daemon().Restart();
  Shell("echo through >" + directory / "gate", "alice");
  const Json result = Json::Parse(Ptyctl({"--json", "exec", "--resume", "sh"}).out);
  EXPECT_EQ(result["reason"], "finished");
  EXPECT_EQ(result["exitCode"], 8);
  EXPECT_EQ(result["output"], "through\n");
  EXPECT_EQ(result["cwd"], directory.path());
  EXPECT_EQ(PtyctlOk({"exec", "sh", "echo again"}), "again");
}

TEST_F(ExecTest, ASpinnerInRawModeAsksForNothing) {
  const std::string spinner =
      "python3 -c 'import os, select, tty\ntty.setcbreak(0)\n"
      "for i in range(20): os.write(1, b\"\\r%d\" % i); select.select([0], [], [], 0.02)\n"
      "os.write(1, b\" sure?\"); select.select([0], [], [])'";
  const Json result = Json::Parse(Ptyctl({"--json", "exec", "--create", "sh", spinner}).out);
  EXPECT_EQ(result["reason"], "input");
  EXPECT_EQ(result["output"], "19 sure?");
}

TEST_F(ExecTest, CtrlCInterruptsTheCommand) {
  Command command = PtyctlCommand({"exec", "--create", "sh", "sh -c 'seq 200; exec sleep 600'"});
  Process exec(command);
  exec.Expect("100\n");
  exec.Signal(SIGINT);
  exec.Wait();
  EXPECT_EQ(Ptyctl({"exec", "--resume", "sh"}).status, 130);
}

// The "reported" parts of that session's history.
std::vector<Json> ReportedIn(const Json& history, const std::string& id) {
  std::vector<Json> commands;
  for (const Json& record : history.items()) {
    if (record["id"] == id && record.has("reported")) commands.push_back(record["reported"]);
  }
  return commands;
}

TEST_F(ExecTest, EachCommandIsInTheHistoryOnce) {
  Client client = ConnectAs(daemon("bob"), "bob");
  const std::string id =
      Must(client.Spawn({.argv = {"bash", "--norc"}, .cwd = "/", .description = "an agent's"})).id;
  Ptyctl({"exec", "--description", "why\n", id, "sleep 0.05;\n(exit 3)"}, "bob");
  Ptyctl({"exec", "--resume", id}, "bob");
  Ptyctl({"exec", id, "echo 'never run"}, "bob");
  Ptyctl({"exec", id, "read x; (exit 4)"}, "bob");
  PtyctlOk({"write", "--enter", id, ""}, "bob");
  Ptyctl({"exec", id, "exit"}, "bob");
  const Json history = PtyctlJson({"history"}, "bob");
  const std::vector<Json> commands = ReportedIn(history, id);
  ASSERT_EQ(commands.size(), 3U) << history;
  EXPECT_EQ(commands[0]["command"], "sleep 0.05;\n(exit 3)");
  EXPECT_EQ(commands[0]["description"], "why\n");
  EXPECT_EQ(commands[0]["exitCode"], 3);
  EXPECT_GE(commands[0]["durationMs"].number(), 50);
  EXPECT_EQ(commands[1]["exitCode"], 4);
  EXPECT_EQ(commands[2]["exitCode"], nullptr);
  EXPECT_CONTAINS(PtyctlOk({"history"}, "bob"), "bash --norc  # an agent's");
  // Release 0.1.0's callers know no such kind.
  for (const HistoryRecord& record : Must(client.History())) EXPECT_FALSE(record.command);
}

TEST_F(ExecTest, CommandsPastTheRateAreCounted) {
  constexpr uint32_t kCommands = 2000;
  Client client = ConnectAs(daemon(), "alice");
  const std::string id = Must(client.Spawn({.argv = {"cat"}, .cwd = "/"})).id;
  for (uint64_t i = 1; i <= kCommands; ++i)
    Must(client.Write(id, "", {.command = ShellCommand{.id = i, .text = "claimed"}}));
  Must(client.Stop(id));
  const HistoryResult history = Must(client.SearchHistory({.limit = 2 * kCommands, .session = id}));
  uint64_t recorded = 0;
  uint64_t omitted = 0;
  for (const HistoryRecord& record : history.records) {
    if (!record.command) continue;
    ++recorded;
    omitted += record.command->omitted_before;
  }
  EXPECT_GT(omitted, 0U);
  EXPECT_EQ(recorded + omitted, kCommands);
}

class SudoTest : public TerminalTest {
 protected:
  Json Exec(const Args& args) {
    Args all = {"--json", "exec"};
    all.insert(all.end(), args.begin(), args.end());
    return Json::Parse(Ptyctl(all).out);
  }
};

TEST_F(SudoTest, OnlyACommandThatReadsWaitsForInput) {
  const ScopedFile sudoers("/etc/sudoers.d/test", "Defaults use_pty\nalice ALL=NOPASSWD: ALL\n");
  EXPECT_EQ(Await(Spawn("exec sudo sh -c 'sleep 0.5; echo slept; read x'"),
                  {"--input"})["lines"][0]["text"],
            "slept");
  EXPECT_EQ(Exec({"--create", "sh", "sudo sleep 0.3"})["reason"], "finished");
  EXPECT_EQ(Exec({"sh", "sudo bash"})["reason"], "input");
  EXPECT_EQ(Exec({"sh", "id -u"})["output"], "0\n");
}

TEST_F(SudoTest, APromptWithStarsIsAPasswordPrompt) {
  const ScopedFile sudoers("/etc/sudoers.d/test",
                           "Defaults use_pty, pwfeedback, targetpw\nalice ALL=(carol) ALL\n");
  OutputOf({.argv = {"sh", "-c", "echo carol:swordfish | chpasswd"}});
  EXPECT_EQ(Exec({"--create", "--cwd", "/", "sh", "sudo -k -u carol id -un"})["reason"],
            "password");
  EXPECT_EQ(StatusOf("sh")["activity"]["passwordPrompt"], true);
  EXPECT_EQ(Execute(PtyctlCommand({"write", "--secret", "sh"}), "swordfish\n").status, 0);
  EXPECT_TRUE(Exec({"--resume", "sh"})["output"].text().ends_with("carol\n"));
  EXPECT_LACKS(RawOutput("sh"), "swordfish");
}

}  // namespace
}  // namespace ptyd::test
