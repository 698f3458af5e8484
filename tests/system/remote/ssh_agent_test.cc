// A session's SSH_AUTH_SOCK leads to the agent of whoever is attached.

#include <csignal>
#include <filesystem>

#include "client/lib/ssh_agent/agent_link.h"
#include "tests/system/remote/ssh_setup.h"

namespace ptyd::test {
namespace {

// Prints its SSH_AUTH_SOCK, and then what is typed.
constexpr char kShowAgent[] = "echo \"$SSH_AUTH_SOCK ready\"; exec cat";

class SshAgentTest : public ModeTest {
 protected:
  Command WithAgent(const SshAgent* agent, const Args& args, const std::string& user = "alice") {
    Command command = PtyctlCommand(args, user);
    command.terminal = TerminalSize();
    if (agent != nullptr) command.env = {agent->variable()};
    return command;
  }

  void SpawnWith(const SshAgent* agent, Args options = {}) {
    options.insert(options.begin(), "spawn");
    options.insert(options.end(), {"--", "sh", "-c", kShowAgent});
    id_ = OutputOf(WithAgent(agent, options)).substr(0, sizeof("pty_01234567") - 1);
    link_ = AwaitOutput(id_, " ready");
  }

  std::unique_ptr<Process> AttachWith(const SshAgent* agent, Args options = {},
                                      const std::string& user = "alice") {
    options.insert(options.begin(), {"attach", id_});
    auto viewer = std::make_unique<Process>(WithAgent(agent, options, user));
    viewer->Expect("ready");
    return viewer;
  }

  static void TypeAndSee(Process& viewer, const std::string& word) {
    viewer.Write(word);
    viewer.Expect(word);
  }

  // The comment of the key that the session would use, or "none".
  std::string Key() const {
    const Finished keys = Execute({.argv = {"sh", "-c", "ssh-add -l | cut -d' ' -f3 | tr -d '\n'"},
                                   .user = "alice",
                                   .env = {"SSH_AUTH_SOCK=" + link_}});
    return keys.out.empty() ? "none" : keys.out;
  }

  const SshAgent desk_{"desk"};
  const SshAgent laptop_{"laptop"};
  std::string id_;
  std::string link_;
};
INSTANTIATE_TEST_SUITE_P(, SshAgentTest, AllModes(), testing::PrintToStringParamName());

class SystemSshAgentTest : public SshAgentTest {};
INSTANTIATE_TEST_SUITE_P(, SystemSshAgentTest, testing::Values(Mode::kSystem),
                         testing::PrintToStringParamName());

TEST_P(SshAgentTest, AViewerLendsItsAgentUntilItGoes) {
  SpawnWith(&desk_);
  EXPECT_EQ(Key(), "desk");
  auto viewer = AttachWith(&laptop_);
  EXPECT_EQ(Key(), "laptop");
  viewer->Write("\x1d" + std::string("d"));
  viewer->Wait();
  EXPECT_EQ(Key(), "desk");

  viewer = AttachWith(&laptop_);
  viewer->HangUp();
  viewer->Wait();
  EXPECT_EQ(Key(), "desk");

  viewer = AttachWith(&laptop_);
  viewer->Write("\x04");
  viewer->Wait();
  EXPECT_FALSE(Exists(std::filesystem::path(link_).parent_path()));
}

TEST_P(SystemSshAgentTest, OfTwoViewersTheOneWhoCameOrTypedLastLends) {
  SpawnWith(nullptr);
  EXPECT_EQ(Key(), "none");
  const auto earlier = AttachWith(&desk_);
  auto later = AttachWith(&laptop_);
  EXPECT_EQ(Key(), "laptop");
  later->Write("\x1d" + std::string("d"));
  later->Wait();
  EXPECT_EQ(Key(), "desk");

  later = AttachWith(&laptop_);
  later->Signal(SIGKILL);
  later->Wait();
  TypeAndSee(*earlier, "back");
  EXPECT_EQ(Key(), "desk");

  TypeAndSee(*AttachWith(nullptr), "without");
  EXPECT_EQ(Key(), "desk");
}

TEST_P(SystemSshAgentTest, NeitherAWatcherNorAnotherUserLends) {
  SpawnWith(&desk_);
  const auto watcher = AttachWith(&laptop_, {"--read-only"});
  const auto root = AttachWith(&laptop_, {}, "root");
  TypeAndSee(*root, "root");
  EXPECT_EQ(Key(), "desk");
}

TEST_P(SystemSshAgentTest, ASessionThatAttachesToAnotherPassesOnItsAgentWithoutALoop) {
  SpawnWith(&desk_);
  const std::string outer_id = id_;
  const std::string outer_link = link_;
  SpawnWith(nullptr);
  const auto attach_from = [this](const std::string& link, const std::string& id) {
    Command command = WithAgent(nullptr, {"attach", id});
    command.env = {"SSH_AUTH_SOCK=" + link};
    Process(command).Expect("ready");
  };
  attach_from(outer_link, id_);
  attach_from(link_, outer_id);
  EXPECT_EQ(Key(), "desk");
  link_ = outer_link;
  EXPECT_EQ(Key(), "desk");
}

TEST_P(SystemSshAgentTest, NoLinkGoesIntoASandboxOrPastAChoiceOfTheCallersOrThePolicys) {
  UsePolicy(
      "[profiles.default]\ndefault_for = ['*']\n"
      "[profiles.box]\nallow = ['*']\nsandbox.network = false\n"
      "[profiles.strict]\nallow = ['*']\nenvironment = ['PATH']\n");
  const TempDir project;
  const std::pair<Args, std::string> cases[] = {
      {{"--profile", "box", "--cwd", project.path()}, desk_.socket()},
      {{"--env", "SSH_AUTH_SOCK=/chosen"}, "/chosen"},
      {{"--profile", "strict"}, ""},
      {{"--clean-env"}, ""}};
  for (const auto& [options, expected] : cases) {
    SpawnWith(&desk_, options);
    EXPECT_EQ(link_, expected) << options.front();
  }
  const auto viewer = AttachWith(&laptop_);
  EXPECT_EQ(Shell("find /tmp/ptyd-agents-* /run/user -lname " + desk_.socket() + " -o -lname " +
                  laptop_.socket())
                .out,
            "");
}

TEST(AgentLinkTest, OnlyThoseOfEndedSessionsAreRemoved) {
  const client::AgentLink live = client::AgentLink::Create("/live").value();
  const client::AgentLink ended = client::AgentLink::Create("/ended").value();
  Process command({.argv = {"true"}});
  ended.KeepFor(command.pid());
  command.Wait();
  client::AgentLink::RemoveAbandoned();
  EXPECT_EQ(live.agent(), "/live");
  EXPECT_FALSE(Exists(ended.path().parent_path()));
  live.Remove();
}

TEST(AgentLinkTest, OnlyAPrivatePlaceOfOursIsWrittenTo) {
  const std::string place = "/tmp/ptyd-agents-0";
  for (const std::string& path :
       Args{"", "/root/agent", "/root/ab/agent", place + "/../agent", place + "//agent",
            place + "/ab/other", "/tmp/ptyd-agents-1/ab/agent"}) {
    EXPECT_FALSE(client::AgentLink::Open(path)) << path;
  }
  EXPECT_TRUE(client::AgentLink::Open(place + "/ab/agent"));
  OutputOf({.argv = {"chown", "carol", place}});
  EXPECT_FALSE(client::AgentLink::Open(place + "/ab/agent"));
  std::filesystem::remove_all(place);
}

}  // namespace
}  // namespace ptyd::test
