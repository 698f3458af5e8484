#include "tests/system/terminal/fixture.h"

#include <algorithm>

#include "tests/system/terminal/tmux.h"

namespace ptyd::test {

Json TerminalTest::Await(const std::string& id, Args conditions) {
  conditions.insert(conditions.begin(), {"--json", "wait", id, "--timeout", "50"});
  const Finished wait = Ptyctl(conditions);
  if (wait.status != 0) Abandon(wait.err + Printable(wait.out) + "\n" + Ptyctl({"screen", id}).out);
  return Json::Parse(wait.out);
}

std::string TerminalTest::SpawnReady(const std::string& script, const Args& options) {
  std::string id = Spawn(script, options);
  Await(id, {"--for", "READY"});
  return id;
}

std::string TerminalTest::RunToEnd(const std::string& script, const Args& options) {
  std::string id = Spawn(script, options);
  AwaitEnd(id);
  return id;
}

std::string TerminalTest::InputSeenBy(const std::string& id) {
  // Once it has shown the screen, ptyd-screen has given any answer that it was going to.
  PtyctlOk({"screen", id});
  PtyctlOk({"write", id, "<end>"});
  const std::string output = AwaitOutput(id, "<end>");
  const std::string ready = "READY\r\n";
  return output.substr(output.rfind(ready) + ready.size());
}

Json TerminalTest::ScreenAsInTmux(const std::string& id) {
  Json screen = PtyctlJson({"screen", id});
  const TempDir directory;
  PutFile(directory / "output", RawOutput(id).substr(0, screen["outputCursor"].number()), "alice");
  const auto cols = static_cast<uint16_t>(screen["cols"].number());
  const Tmux tmux("stty raw -echo; cat " + directory / "output" +
                      R"(; printf '\033]2;replayed\a'; exec sleep 1000)",
                  {cols, static_cast<uint16_t>(screen["rows"].number())});
  tmux.AwaitFormat("#{pane_title}", "replayed");
  EXPECT_EQ(RowsOf(screen), tmux.Screen());
  EXPECT_EQ(screen["cursor"]["row"], std::stoi(tmux.Format("#{cursor_y}")));
  // After the last column, tmux counts the cursor as off the screen.
  EXPECT_EQ(screen["cursor"]["col"], std::min(std::stoi(tmux.Format("#{cursor_x}")), cols - 1));
  EXPECT_EQ(screen["alternateScreen"], tmux.Format("#{alternate_on}") == "1");
  EXPECT_EQ(screen["approximate"], false);
  return screen;
}

std::string RowsOf(const Json& screen) {
  std::string rows;
  for (const Json& line : screen["lines"].items()) rows += line.text() + '\n';
  rows.pop_back();
  return rows;
}

size_t Occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace ptyd::test
