// A session outlives its user's logins, through the guest's own sshd, logind and polkit.

#include <csignal>
#include <optional>

#include "tests/system/policy/fixture.h"
#include "tests/system/remote/ssh_setup.h"
#include "tests/system/terminal/tmux.h"

namespace ptyd::test {
namespace {

// alice is at the keyboard, and logs in as bob.
constexpr char kForwardingConfig[] = R"(
Host far
  User bob
  HostName 127.0.0.1
  StrictHostKeyChecking accept-new
  ForwardAgent yes
  IdentitiesOnly yes
  IdentityFile ~/.ssh/id_ed25519
)";

class LoginTest : public SystemTest {
 protected:
  // logind then stops a manager with the last login, and not 10 s later.
  static void SetUpTestSuite() {
    SetUpSsh(kForwardingConfig);
    PutFile("/run/systemd/logind.conf.d/test.conf", "[Login]\nUserStopDelaySec=0\n");
    Systemctl({"restart", "systemd-logind"});
  }
  static void TearDownTestSuite() {
    MustShell("rm /run/systemd/logind.conf.d/test.conf; systemctl restart systemd-logind");
  }

  void SetUp() override {
    daemon();
    MustShell("loginctl disable-linger bob; loginctl terminate-user bob || :");
    AwaitState(manager_, "inactive");
  }

  static std::string Show(const std::string& unit, const std::string& property) {
    return Systemctl({"show", "--value", "--property", property, unit});
  }

  static void AwaitState(const std::string& unit, const std::string& state) {
    if (!Eventually([&] { return Show(unit, "ActiveState") == state; }))
      Abandon(unit + " never became " + state);
  }

  // The PAM services of bob's logins, apart from his manager's.
  static void AwaitLogins(const std::string& services) {
    const std::string script =
        "for id in $(loginctl show-user bob --value -p Sessions); do "
        "loginctl show-session $id --value -p Service; done | grep -v systemd-user | sort | xargs";
    std::string found;
    if (!Eventually([&] { return (found = Shell(script).out) == services + "\n"; }))
      Abandon("bob's logins are " + found + ", not " + services);
  }

  static std::unique_ptr<Process> LogIn() {
    auto ssh = std::make_unique<Process>(
        Command{.argv = {"ssh", "far", "echo in; exec cat"}, .user = "alice"});
    ssh->Expect("in");
    return ssh;
  }

  static void Enter(const Tmux& terminal, const std::string& line) {
    terminal.Run({"send-keys", "-l", line + "\r"});
  }

  const std::string uid_ = std::to_string(LookUp("bob").uid);
  const std::string manager_ = "user@" + uid_ + ".service";
  const std::string holder_ = "ptyd-login@" + uid_ + ".service";
};

TEST_F(LoginTest, AfterALostLinkTheNextLoginFindsScrollbackAgentAndManager) {
  const SshAgent desk("desk-key");
  const SshAgent laptop("laptop-key");
  const std::string attach = " exec ssh -t far ptyctl attach --create work";
  {
    const Tmux terminal(desk.variable() + attach, {.cols = 100, .rows = 30});
    terminal.Await("bob@");
    Enter(terminal, "seq -f line-%g. 200; systemd-run --user --unit=mine sleep 999; ssh-add -l");
    terminal.Await("desk-key");
    AwaitLogins("ptyd-login sshd");
    kill(std::stoi(terminal.Format("#{pane_pid}")), SIGKILL);
  }
  AwaitLogins("ptyd-login");
  daemon().Restart();

  const Tmux terminal(laptop.variable() + attach, {.cols = 72, .rows = 20});
  terminal.Await("line-200.");
  EXPECT_CONTAINS(terminal.Run({"capture-pane", "-p", "-S", "-"}), "line-1.\nline-2.\n");
  Enter(terminal, "clear; stty size; ssh-add -l | cut -d' ' -f3; systemctl --user is-active mine");
  terminal.Await("20 72\nlaptop-key\nactive\n");

  Enter(terminal, "exit");
  AwaitState(holder_, "inactive");
  AwaitState(manager_, "inactive");
  EXPECT_TRUE(Eventually([&] { return !Exists("/run/user/" + uid_); }));
}

TEST_F(LoginTest, OverDashHTheAgentFollowsEachLink) {
  const SshAgent agent("laptop-key");
  const Tmux terminal(agent.variable() + " exec ptyctl -H far attach --create work");
  terminal.Await("bob@");
  Enter(terminal, "echo first $(ssh-add -l | cut -d' ' -f3)");
  terminal.Await("first laptop-key");
  AwaitLogins("ptyd-login sshd");

  const Command lent = {.argv = {"sh", "-c", "readlink /run/user/*/ptyd-agents/*/agent"},
                        .user = "bob"};
  const std::string before = OutputOf(lent);
  const Command ssh = {.argv = {"pgrep", "--parent", terminal.Format("#{pane_pid}")}};
  kill(std::stoi(OutputOf(ssh)), SIGKILL);
  ASSERT_TRUE(Eventually([&] { return OutputOf(lent) != before; }));
  PtyctlOk({"write", "--enter", "work", "echo second $(ssh-add -l | cut -d' ' -f3)"}, "bob");
  terminal.Await("second laptop-key");
}

TEST_F(LoginTest, TheManagerIsKeptUntilTheLastSessionEndsEvenUnseen) {
  auto login = LogIn();
  const std::string first = Spawn("exec cat", {}, "bob");
  const std::string last = Spawn("exec cat", {}, "bob");
  AwaitLogins("ptyd-login sshd");
  login.reset();
  AwaitLogins("ptyd-login");
  const std::string invocation = Show(manager_, "InvocationID");

  // The login is younger than this session, but is not one that it opened.
  PtyctlOk({"stop", first}, "bob");
  EXPECT_EQ(StatusOf(first, "bob")["processesEscaped"], false);
  daemon().Crash();
  EXPECT_EQ(Show(holder_, "ActiveState"), "active");
  EXPECT_EQ(Show(manager_, "InvocationID"), invocation);

  const pid_t command = std::stoi(Show(StatusOf(last, "bob")["unitName"].text(), "MainPID"));
  kill(daemon().pid(), SIGSTOP);
  kill(command, SIGKILL);
  daemon().Crash();
  AwaitState(manager_, "inactive");
}

TEST_F(LoginTest, StoppingTheDaemonOrThePolicysWordLetsTheManagerGo) {
  const auto login = LogIn();
  Spawn("exec cat", {}, "bob");
  AwaitState(holder_, "active");
  {
    const std::string& path = daemon().policy_path();
    const ScopedFile off(path, Contents(path) + "[logins]\nkeep_user_manager = false\n");
    Systemctl({"reload", "ptyd"});
    AwaitState(holder_, "inactive");
  }
  Systemctl({"reload", "ptyd"});
  AwaitState(holder_, "active");
  daemon().Stop();
  AwaitState(holder_, "inactive");
}

TEST_F(LoginTest, NoManagerIsStartedForAUserWhoHasNone) {
  Spawn("exec cat", {}, "bob");
  // A reload decides at once for every user. Root's login shows that it has.
  MustShell("loginctl enable-linger root");
  const Afterwards undo("loginctl disable-linger root");
  Spawn("exec cat", {}, "root");
  Systemctl({"reload", "ptyd"});
  AwaitState("ptyd-login@0.service", "active");
  EXPECT_EQ(Show(holder_, "ActiveState"), "inactive");
  EXPECT_EQ(Show(manager_, "ActiveState"), "inactive");
}

TEST_F(LoginTest, PolkitAsksOnTheTerminalOnceForEachCommand) {
  const ScopedFile rule("/etc/polkit-1/rules.d/10-ptyd-test.rules",
                        "polkit.addAdminRule(function() { return ['unix-user:carol']; });\n");
  MustShell("systemctl restart polkit; echo carol:open-sesame | chpasswd");
  const Afterwards lock("passwd --lock carol");
  const std::string id = Spawn("echo her output; exec cat");
  AwaitOutput(id, "her output");

  const Tmux terminal("exec ssh -t far");
  terminal.Await("bob@");
  const auto answer_once = [&](const std::string& command, const std::string& shown) {
    Enter(terminal, "clear");
    ASSERT_TRUE(Eventually([&] { return !Contains(terminal.Screen(), "status"); }));
    Enter(terminal, "clear; tty; ptyctl --all-users " + command + "; echo status $?.");
    const std::string screen = terminal.Await("Password:");
    // Turning echo off discards what has been typed.
    const std::string modes = "stty -a -F " + screen.substr(0, screen.find('\n'));
    ASSERT_TRUE(Eventually([&] { return Contains(Shell(modes).out, " -echo "); }));
    Enter(terminal, "open-sesame");
    terminal.Await(shown);
  };
  answer_once("read " + id, "her output\nstatus 0.");
  answer_once("attach --read-only " + id, "her output");
  EXPECT_EQ(Shell("pgrep pkttyagent").out, "");
  terminal.Run({"send-keys", "C-]", "d"});
  terminal.Await("status 0.");

  // A session is in no login, and polkit then treats agents differently.
  Enter(terminal, "clear; ptyctl run --env PS1=in''side: -- bash --norc");
  terminal.Await("inside:");
  answer_once("screen " + id, "status 0.");

  Enter(terminal, "clear; ptyctl --all-users --no-ask-password list; echo status $?.");
  EXPECT_CONTAINS(terminal.Await("status 125."), "told not to ask");
}

}  // namespace
}  // namespace ptyd::test
