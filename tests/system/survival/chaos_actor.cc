// chaos_actor LOG LINES ENDING
//
// Prints the numbers up to LINES in bursts, and copies its input to LOG. Once it has printed all
// and has read "end", it logs "done" and ends: a positive ENDING is an exit code, a negative one a
// signal, and with 0 it waits to be stopped.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <string_view>

namespace {

constexpr int kBurstLines = 100;
constexpr int kPauseMilliseconds = 25;

void Put(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count <= 0) _exit(255);
    text.remove_prefix(static_cast<size_t>(count));
  }
}

// The terminal is canonical, so a read gives one line.
std::string ReadLine() {
  pollfd input{STDIN_FILENO, POLLIN};
  std::array<char, 256> line{};
  if (poll(&input, 1, kPauseMilliseconds) <= 0) return "";
  const ssize_t count = read(STDIN_FILENO, line.data(), line.size());
  if (count <= 0) _exit(255);
  return {line.data(), static_cast<size_t>(count)};
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const int log = open(argv[1], O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
  const int lines = std::stoi(argv[2]);
  const int ending = std::stoi(argv[3]);
  Put(log, "start\n");
  bool told_to_end = false;
  for (int next = 0; next < lines || !told_to_end;) {
    std::string burst;
    for (int i = 0; i < kBurstLines && next < lines; ++i)
      burst += "<" + std::to_string(next++) + ">\n";
    Put(STDOUT_FILENO, burst);
    const std::string line = ReadLine();
    told_to_end = told_to_end || line == "end\n";
    if (line != "end\n") Put(log, line);
  }
  Put(log, "done\n");
  if (ending < 0) raise(-ending);
  if (ending == 0) pause();
  return ending;
}
