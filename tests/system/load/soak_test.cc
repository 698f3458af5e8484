// Sessions of every fate leave nothing behind. PTYD_SOAK_SESSIONS says how many to run.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "proto/limits.h"
#include "tests/system/load/load_test.h"

namespace ptyd::test {
namespace {

constexpr size_t kRoundSessions = 10;
constexpr size_t kSoakStages = 5;

class Soak : public LoadTest {
 protected:
  // Ten sessions at once, on a connection of their own.
  void RunRound(const std::string& user) {
    Driver client(daemon(), user);
    wire::Request leased = SpawnRequest({"sleep", "300"});
    leased.mutable_spawn()->mutable_lease()->set_token(absl::StrCat(++rounds_));
    wire::Request timed = SpawnRequest({"sleep", "300"});
    timed.mutable_spawn()->mutable_limits()->set_timeout_ms(3'600'000);
    std::vector<uint64_t> spawns;
    for (const wire::Request& request :
         {SpawnRequest({"true"}), SpawnRequest({"false"}), SpawnRequest({"seq", "2000"}),
          ScriptRequest("kill -KILL $$"), SpawnRequest({"printf", "\\033[1mstarts a screen"}),
          SpawnRequest({"head", "-n1"}), timed, SpawnRequest({"cat"}), leased,
          SpawnRequest({"no-such-command"})}) {
      spawns.push_back(client.Send(request));
    }
    ASSERT_EQ(Refusal(client.Receive(spawns.back())), "COMMAND_NOT_FOUND");
    spawns.pop_back();
    std::vector<std::string> ids;
    for (const uint64_t spawn : spawns) {
      const wire::Reply reply = client.Receive(spawn);
      ASSERT_EQ(RefusalAndCause(reply), "none: ");
      ids.push_back(reply.session().id());
    }

    client.Write(ids[5], "line\n");
    client.Stop(ids[6]);
    client.Remove(ids[7]);
    std::string endings;
    for (size_t i = 0; i < 7; ++i) endings += Ending(client.AwaitEnd(ids[i])) + ", ";
    ASSERT_EQ(endings,
              "SUCCESS 1 0, EXIT_CODE 1 1, SUCCESS 1 0, SIGNAL 2 9, SUCCESS 1 0, SUCCESS 1 0, "
              "STOPPED 2 15, ");
    ASSERT_TRUE(client.Output(ids[2]).ends_with("\n2000\r\n"));
  }

  // Most have been evicted by the quota, or have gone with their lease.
  void RemoveTheRest(const std::string& user) {
    Driver client(daemon(), user);
    for (const wire::Session& session : client.List()) client.Ask(RemoveRequest(session.id()));
  }

  std::string Leftovers() {
    const std::string process = absl::StrCat("/proc/", pid_);
    const std::string children = Contents(absl::StrCat(process, "/task/", pid_, "/children"));
    return absl::StrCat(
        daemon().Property("ptyd.service", "NFileDescriptorStore"), " stored fds, ",
        daemon().SessionUnits().size(), " units, ", children.empty() ? "no" : "some", " children, ",
        Contains(Contents(process + "/maps"), "ptyd-session") ? "some" : "no", " rings");
  }

  size_t rounds_ = 0;
};

TEST_F(Soak, MemoryFdsAndUnitsStayFlat) {
  const char* asked = std::getenv("PTYD_SOAK_SESSIONS");
  const size_t sessions = asked != nullptr ? std::stoul(asked) : 300;
  UseQuotas("sessions_per_user = 16\nspawns_per_second = 10000");
  const std::string nothing = "0 stored fds, 0 units, no children, no rings";
  // After the first stage, when the daemon has opened and allocated what it keeps.
  size_t usual_fds = SIZE_MAX;
  size_t usual_memory = 0;
  for (size_t stage = 1; stage <= kSoakStages; ++stage) {
    while (rounds_ * kRoundSessions < sessions * stage / kSoakStages) {
      ASSERT_NO_FATAL_FAILURE(RunRound(rounds_ % 2 == 0 ? "alice" : "bob"));
    }
    RemoveTheRest("alice");
    RemoveTheRest("bob");
    ASSERT_TRUE(Eventually([&] { return Leftovers() == nothing; })) << Leftovers();
    size_t fds = 0;
    ASSERT_TRUE(Eventually([&] { return (fds = daemon().CountFds()) <= usual_fds; })) << fds;
    const size_t memory = PrivateMemoryOf(pid_);
    std::printf("%6zu sessions: %5zu KiB, %zu fds, %s; systemd %zu KiB\n", rounds_ * kRoundSessions,
                memory / kKiB, fds, Leftovers().c_str(), PrivateMemoryOf(1) / kKiB);
    if (stage == 1) {
      usual_fds = fds;
      usual_memory = memory;
    }
    EXPECT_LT(memory, usual_memory + 512 * kKiB);
  }
}

}  // namespace
}  // namespace ptyd::test
