#include "base/subprocess.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

#include "base/io.h"

namespace ptyd {
namespace {

std::string OutputOfChild(std::vector<std::string> argv, bool isolated) {
  Pipe pipe = MakePipe().value();
  const Subprocess child = StartSubprocess(
      {.argv = std::move(argv), .output = pipe.write_end.get(), .isolated = isolated});
  pipe.write_end.Reset();
  std::string output = ReadAll(pipe.read_end.get(), 1 << 20).value();
  EXPECT_EQ(waitpid(child.pid, nullptr, 0), child.pid);
  return output;
}

TEST(Subprocess, OnlyAChildThatIsNotIsolatedHasItsParentsSurroundings) {
  setenv("INHERITED", "variable", 1);
  const UniqueFd leaked(fcntl(STDERR_FILENO, F_DUPFD, 100));
  const std::string script =
      "echo $INHERITED; test -e /proc/self/fd/" + std::to_string(leaked.get()) + " && echo fd";
  EXPECT_EQ(OutputOfChild({"sh", "-c", script}, false), "variable\nfd\n");
  EXPECT_EQ(OutputOfChild({"sh", "-c", script}, true), "\n");
  EXPECT_EQ(OutputOfChild({"pwd"}, true), "/\n");
}

TEST(Subprocess, SignalsAreReset) {
  const std::vector<std::string> show = {"grep", "^Sig[BI]", "/proc/self/status"};
  sigset_t usr1;
  sigemptyset(&usr1);
  sigaddset(&usr1, SIGUSR1);
  sigprocmask(SIG_BLOCK, &usr1, nullptr);
  signal(SIGUSR2, SIG_IGN);
  EXPECT_EQ(OutputOfChild(show, true), "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  EXPECT_TRUE(OutputOfChild(show, false).starts_with("SigBlk:\t0000000000000000\n"));
  signal(SIGUSR2, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &usr1, nullptr);
}

TEST(Subprocess, AMissingProgramIsAnError) {
  EXPECT_EQ(StartSubprocess({.argv = {"/nonexistent"}}).error, ENOENT);
}

}  // namespace
}  // namespace ptyd
