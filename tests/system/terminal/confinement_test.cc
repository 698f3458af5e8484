#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/io.h"
#include "supervisor/helpers/screen/confine.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/screen_messages.h"
#include "tests/support/check.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

// What becomes of `attempt` in a child that is confined as ptyd-screen is.
std::string WhenConfined(bool (*attempt)()) {
  const Pipe lifeline = Must(MakePipe());
  const pid_t child = fork();
  if (child == 0) {
    dup2(lifeline.read_end.get(), screen::kLifelineFd);
    screen::ConfineOrExit();
    _exit(attempt() ? 0 : 2);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGSYS ? "killed" : "crashed";
  return WEXITSTATUS(status) == 0 ? "allowed" : WEXITSTATUS(status) == 2 ? "refused" : "unconfined";
}

bool Map(size_t bytes, int protection) {
  return mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

bool SendOn(int fd) { return ipc::PacketSocket(UniqueFd(fd), ipc::Blocking::kNo).SendPacket("x"); }

TEST(Confinement, KillsWhatReachesOut) {
  EXPECT_EQ(WhenConfined([] { return open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return socket(AF_UNIX, SOCK_STREAM, 0) >= 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return execl("/bin/true", "true", nullptr) == 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return fork() >= 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return kill(0, 0) == 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return SendOn(screen::kLifelineFd); }), "killed");
  EXPECT_EQ(WhenConfined([] { return mprotect(nullptr, 0, PROT_EXEC) == 0; }), "killed");
  EXPECT_EQ(WhenConfined([] { return Map(4096, PROT_READ | PROT_EXEC); }), "killed");
}

TEST(Confinement, CapsMemory) {
  EXPECT_EQ(WhenConfined([] { return Map(size_t{1} << 20, PROT_READ | PROT_WRITE); }), "allowed");
  EXPECT_EQ(WhenConfined([] { return Map(size_t{200} << 20, PROT_READ | PROT_WRITE); }), "refused");
}

TEST(Confinement, SparesAnAllocatorThatTunesItself) {
  EXPECT_EQ(WhenConfined([] { return madvise(nullptr, 0, MADV_HUGEPAGE) == 0; }), "refused");
  EXPECT_EQ(WhenConfined([] { return mprotect(nullptr, 0, PROT_READ) == 0; }), "allowed");
}

using ConfinedScreen = SystemTest;

TEST_F(ConfinedScreen, ShowsALargeScreenHoweverMallocIsTuned) {
  const std::string program = OutputOf({.argv = {"find", "/usr/libexec", "-name", "ptyd-screen"}});
  const TempDir dir("root", "/usr/libexec");
  PutFile(dir / "real", Contents(program), "root", 0755);
  for (const std::string tunable : {"hugetlb=1", "hugetlb=2", "mmap_max=0", "trim_threshold=0"}) {
    const ScopedFile wrapper(program, "#!/bin/sh\nGLIBC_TUNABLES=glibc.malloc." + tunable +
                                          " exec " + dir / "real" + "\n");
    ASSERT_EQ(chmod(program.c_str(), 0755), 0);
    // Enough to make the heap grow by more than a huge page.
    const std::string id = Spawn("printf '\\033[m'; seq -f %0499g 3000; echo SHOWN; exec sleep 600",
                                 {"--size", "500x200"});
    AwaitOutput(id, "SHOWN");
    EXPECT_CONTAINS(Ptyctl({"screen", id}).out, "3000\nSHOWN") << tunable;
    EXPECT_LACKS(Shell("journalctl --sync; journalctl --unit ptyd").out, id + ": ptyd-screen")
        << tunable;
  }
}

}  // namespace
}  // namespace ptyd::test
