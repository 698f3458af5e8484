#include "client/tools/parameters.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "client/tools/errors.h"
#include "client/tools/json.h"

namespace ptyd::tools {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

Json SpawnWith(const std::string& members) {
  return Json::parse(R"({"command": "ls", "description": "", )" + members + "}");
}

std::string Repeated(const std::string& text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST(ToolParameters, ErrorsNameTheParameterAndItsLimit) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("command": null)", "command is required"},
      {R"("command": 7)", "command must be a string"},
      {R"("cwd": "/")", "cwd is not a parameter; there are command, description, args, workdir"},
      {R"("args": "-l")", "args must be an array of strings"},
      {R"("args": ["a", 1])", "args[1] must be a string"},
      {R"("env": ["A=b"])", "env must be an object of strings"},
      {R"("env": {"A": "\u0000"})", "env[A] must not contain NUL"},
      {R"("env": {"A=B": "c"})", "env takes only names of letters"},
      {R"("env": {"": "c"})", "env takes only names of letters"},
      {R"("notifyOnExit": "yes")", "notifyOnExit must be true or false"},
      {R"("timeoutSeconds": 0)", "timeoutSeconds must be an integer from 1 to the limit of 3600"},
      {R"("timeoutSeconds": 3601)", "timeoutSeconds must be an integer"},
      {R"("timeoutSeconds": 1.5)", "timeoutSeconds must be an integer"},
      {R"("timeoutSeconds": "5")", "timeoutSeconds must be an integer"},
      {R"("cols": 4294967297)", "cols must be an integer from 1 to the limit of 1000"},
      {R"("wait": true)", "wait must be an object"},
      {R"("wait": {"until": "x"})", "wait.until is not a parameter; there are for, idleMs"},
      {R"("wait": {"timeoutMs": -1})", "wait.timeoutMs must be an integer from 0 to the limit of"},
      {R"("wait": {"for": "(?<=a"})", "wait.for: "},
      {R"("title": ")" + Repeated("é", 501) + '"',
       "title has 501 characters, over the limit of 500"},
      {R"("workdir": ")" + Repeated("é", 2049) + '"', "workdir has 4098 bytes, over the limit of"},
  };
  for (const auto& [members, message] : cases) {
    EXPECT_THAT(MessageForModel(ParseSpawn(SpawnWith(members)).status()), StartsWith(message));
  }
}

TEST(ToolParameters, ValuesAtTheirLimitsPass) {
  const auto spawn = ParseSpawn(SpawnWith(R"("timeoutSeconds": 3600.0, "args": ["-l", ""], )"
                                          R"("wait": {"timeoutMs": 55000}, "title": ")" +
                                          Repeated("😀", 500) + '"'));
  ASSERT_TRUE(spawn.ok()) << spawn.status();
  EXPECT_EQ(spawn->timeout, std::chrono::hours(1));
  EXPECT_THAT(spawn->argv, ElementsAre("ls", "-l", ""));
  EXPECT_EQ(spawn->wait.value_or(WaitParameters{}).timeout, std::chrono::seconds(55));
}

TEST(ToolParameters, NullIsAbsent) {
  const auto spawn = ParseSpawn(SpawnWith(R"("args": null, "env": null, "wait": null)"));
  ASSERT_TRUE(spawn.ok()) << spawn.status();
  EXPECT_THAT(spawn->argv, ElementsAre("ls"));
  EXPECT_TRUE(spawn->env.empty());
  EXPECT_FALSE(spawn->wait);
  EXPECT_TRUE(ParseList(nullptr).ok());
  EXPECT_FALSE(ParseList(Json::array()).ok());
}

TEST(ToolParameters, AWriteNeedsSomethingToDoAndKnownKeys) {
  EXPECT_TRUE(ParseWrite(Json::parse(R"({"id": "a", "keys": ["C-c"]})")).ok());
  EXPECT_THAT(MessageForModel(ParseWrite(Json::parse(R"({"id": "a"})")).status()),
              StartsWith("data is required"));
  EXPECT_THAT(MessageForModel(ParseWrite(Json::parse(R"({"id": "a", "keys": ["Any"]})")).status()),
              StartsWith("keys: "));
}

TEST(ToolParameters, SignalsGoByNameOrNumber) {
  for (const char* name : {"HUP", "sighup", "1"}) {
    EXPECT_EQ(ParseKill({{"id", "a"}, {"signal", name}}).value().signal, SIGHUP) << name;
  }
  EXPECT_FALSE(ParseKill({{"id", "a"}, {"signal", "0"}}).ok());
}

}  // namespace
}  // namespace ptyd::tools
