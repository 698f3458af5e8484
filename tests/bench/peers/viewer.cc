#include "tests/bench/peers/viewer.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>
#include <vector>

#include "tests/support/users.h"

namespace ptyd::bench {
namespace {

using Buffer = std::array<char, 65536>;

constexpr int kCannotStart = 99;

// Empty once every process has closed the terminal.
std::string_view ReadSome(int master, Buffer& buffer) {
  const ssize_t count = read(master, buffer.data(), buffer.size());
  return {buffer.data(), count > 0 ? static_cast<size_t>(count) : 0};
}

}  // namespace

Viewer::Viewer(test::Args argv, const std::string& user) : program_(argv.at(0)) {
  const test::Account account = test::LookUp(user);
  std::vector<char*> pointers;
  for (std::string& word : argv) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const winsize size{.ws_row = 40, .ws_col = 120};
  int master = -1;
  pid_ = forkpty(&master, nullptr, nullptr, &size);
  if (pid_ < 0) test::Must(ErrnoError(errno, "forkpty"));
  if (pid_ == 0) {
    if (fchown(STDIN_FILENO, account.uid, -1) == 0 && test::Become(account, /*for_good=*/true)) {
      execvp(pointers[0], pointers.data());
    }
    _exit(kCannotStart);
  }
  master_ = UniqueFd(master);
  fcntl(master, F_SETFD, FD_CLOEXEC);
}

Viewer::~Viewer() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Viewer::Type(char key) const {
  if (write(master_.get(), &key, 1) != 1) test::Must(ErrnoError(errno, program_));
}

void Viewer::ReadUntil(std::string_view text) const {
  Buffer buffer;
  std::string recent;
  while (recent.find(text) == std::string::npos) {
    if (recent.size() > text.size()) recent.erase(0, recent.size() - text.size());
    const std::string_view more = ReadSome(master_.get(), buffer);
    if (more.empty()) test::Abandon(program_ + " ended before it printed " + std::string(text));
    recent += more;
  }
}

size_t Viewer::Finish() {
  Buffer buffer;
  size_t total = 0;
  while (const size_t count = ReadSome(master_.get(), buffer).size()) total += count;
  int status = -1;
  waitpid(std::exchange(pid_, 0), &status, 0);
  if (status != 0) test::Abandon(program_ + " failed with wait status " + std::to_string(status));
  return total;
}

}  // namespace ptyd::bench
