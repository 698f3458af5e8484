#pragma once

#include <sys/resource.h>

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/driver.h"
#include "tests/support/system_test.h"

namespace ptyd::test {

// As in "LIMIT_REACHED: the message", or "none: ".
inline std::string RefusalAndCause(const wire::Reply& reply) {
  return Refusal(reply) + ": " + reply.error().message();
}

// Heap and stacks, in bytes. The sessions' rings are shared memory, and do not count.
inline size_t PrivateMemoryOf(pid_t pid) {
  const std::string status = Contents(absl::StrCat("/proc/", pid, "/status"));
  const std::string field = "RssAnon:";
  return std::stoul(status.substr(status.find(field) + field.size())) * 1024;
}

class LoadTest : public SystemTest {
 protected:
  void SetUp() override {
    pid_ = daemon().pid();
    rlimit own{};
    ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &own), 0);
    own.rlim_cur = own.rlim_max;
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &own), 0);
  }

  // systemd would hide a crash by starting another.
  void TearDown() override {
    EXPECT_EQ(daemon().pid(), pid_);
    SystemTest::TearDown();
  }

  // `quotas` is the body of that table.
  void UseQuotas(const std::string& quotas) {
    UsePolicy("version = 1\n[profiles.default]\ndefault_for = ['*']\n[quotas]\n" + quotas);
    pid_ = daemon().pid();
  }

  // The user can connect, spawn, type, see the answer and get the result.
  void ExpectServed(const std::string& user) {
    Driver client(daemon(), user);
    const std::string id = client.Spawn("read line; echo \"got $line\"");
    client.Write(id, "key\n");
    EXPECT_EQ(client.AwaitOutput(id, "got key"), "key\r\n");
    EXPECT_EQ(Ending(client.AwaitEnd(id)), "SUCCESS 1 0");
    client.Remove(id);
  }

  pid_t pid_ = 0;
};

}  // namespace ptyd::test
