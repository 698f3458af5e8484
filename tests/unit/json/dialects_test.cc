// The expected texts are the released dialects, key order included. A dialect may gain
// a key; any other difference breaks somebody's program.

#include "client/json/dialects.h"

#include <gtest/gtest.h>

#include "client/tools/results.h"
#include "tests/unit/json/samples.h"

namespace ptyd::json {
namespace {

HistoryRecord RecordOf(const SessionInfo& session) {
  return {.kind = session.outcome ? HistoryRecord::Kind::kEnd : HistoryRecord::Kind::kDenial,
          .time = WallTime(std::chrono::seconds(8)),
          .session = session,
          .reason = session.outcome ? "" : "no profile allows it"};
}

tools::ExitNotice NoticeOf(const SessionInfo& session) {
  return {.id = session.id,
          .outcome = session.outcome.value_or(Outcome{}),
          .processes_escaped = session.processes_escaped};
}

TEST(Dialect, Ptyctl) {
  EXPECT_EQ(JsonText(SessionJson(BareSession())),
            R"({"id":"pty_0000abcd","unitName":"","name":"","title":"","uid":0,"runAsUid":0,)"
            R"("owner":"","profile":"","command":"","args":[],"cwd":"","pid":0,"cols":0,)"
            R"("rows":0,"cursor":0,"firstCursor":0,"limits":{},"frozen":false,"viewers":0,)"
            R"("leased":false,"recorded":false,"state":"starting"})");
  EXPECT_EQ(JsonText(SessionJson(LiveSession())),
            R"({"id":"pty_3fa85f64","unitName":"pty-3fa85f64.service","name":"build",)"
            R"("title":"Café�","uid":1000,"runAsUid":1001,"owner":"agent",)"
            R"("profile":"default","command":"make","args":["-j","2"],"argsCut":true,)"
            R"("cwd":"/src","pid":42,"cols":80,"rows":24,"cursor":900,"firstCursor":100,)"
            R"("limits":{"timeoutMs":9000,"memoryBytes":8192,"tasks":64,"cpuPercent":150},)"
            R"("frozen":true,"viewers":3,"leased":true,"recorded":false,)"
            R"("activity":{"foregroundPid":43,"foregroundProgram":"sudo","busy":true,)"
            R"("passwordPrompt":true,"waitingForInput":"yes"},"startedAtMs":5000,"cpuUs":7,)"
            R"("peakMemoryBytes":4096,"state":"running"})");
  EXPECT_EQ(JsonText(SessionJson(StoppedSession())),
            R"({"id":"pty_0000abcd","unitName":"","name":"server","title":"","uid":0,)"
            R"("runAsUid":0,"owner":"","profile":"","command":"","args":[],"cwd":"","pid":0,)"
            R"("cols":0,"rows":0,"cursor":0,"firstCursor":0,"limits":{},"frozen":false,)"
            R"("viewers":0,"leased":false,"recorded":true,"endedAtMs":6000,)"
            R"("stoppedBy":"user","stoppedByUid":1002,"state":"exited","result":"stopped",)"
            R"("execMainCode":2,"execMainStatus":15,"exitCode":null,"exitSignal":"SIGTERM",)"
            R"("processesEscaped":true})");
  EXPECT_EQ(JsonText(SessionJson(TimedOutSession())),
            R"({"id":"pty_0000abcd","unitName":"","name":"","title":"","uid":0,"runAsUid":0,)"
            R"("owner":"","profile":"","command":"","args":[],"cwd":"","pid":0,"cols":0,)"
            R"("rows":0,"cursor":0,"firstCursor":0,"limits":{},"frozen":false,"viewers":0,)"
            R"("leased":false,"recorded":false,"stoppedBy":"systemd","state":"exited",)"
            R"("result":"timeout","execMainCode":1,"execMainStatus":7,"exitCode":7,)"
            R"("exitSignal":null,"processesEscaped":false})");
}

TEST(Dialect, History) {
  EXPECT_EQ(JsonText(HistoryJson(RecordOf(BareSession()))),
            R"({"event":"denial","timeMs":8000,"id":"pty_0000abcd","unitName":"","name":"",)"
            R"("uid":0,"runAsUid":0,"owner":"","profile":"","command":"","args":[],"cwd":"",)"
            R"("pid":0,"reason":"no profile allows it"})");
  EXPECT_EQ(JsonText(HistoryJson(RecordOf(LiveSession()))),
            R"({"event":"denial","timeMs":8000,"id":"pty_3fa85f64",)"
            R"("unitName":"pty-3fa85f64.service","name":"build","uid":1000,"runAsUid":1001,)"
            R"("owner":"agent","profile":"default","command":"make","args":["-j","2"],)"
            R"("argsCut":true,"cwd":"/src","pid":42,"startedAtMs":5000,"cpuUs":7,)"
            R"("peakMemoryBytes":4096,"reason":"no profile allows it"})");
  EXPECT_EQ(JsonText(HistoryJson(RecordOf(StoppedSession()))),
            R"({"event":"end","timeMs":8000,"id":"pty_0000abcd","unitName":"",)"
            R"("name":"server","uid":0,"runAsUid":0,"owner":"","profile":"","command":"",)"
            R"("args":[],"cwd":"","pid":0,"endedAtMs":6000,"stoppedBy":"user",)"
            R"("stoppedByUid":1002,"result":"stopped","execMainCode":2,"execMainStatus":15,)"
            R"("exitCode":null,"exitSignal":"SIGTERM","processesEscaped":true})");
  EXPECT_EQ(JsonText(HistoryJson(RecordOf(TimedOutSession()))),
            R"({"event":"end","timeMs":8000,"id":"pty_0000abcd","unitName":"","name":"",)"
            R"("uid":0,"runAsUid":0,"owner":"","profile":"","command":"","args":[],"cwd":"",)"
            R"("pid":0,"stoppedBy":"systemd","result":"timeout","execMainCode":1,)"
            R"("execMainStatus":7,"exitCode":7,"exitSignal":null,"processesEscaped":false})");
}

TEST(Dialect, AgentResult) {
  EXPECT_EQ(JsonText(tools::ResultFor("pty.read", BareSession())),
            R"({"type":"pty.read","id":"pty_0000abcd","state":"starting"})");
  EXPECT_EQ(JsonText(tools::ResultFor("pty.read", LiveSession())),
            R"({"type":"pty.read","id":"pty_3fa85f64","state":"running",)"
            R"("waitingForInput":true,"passwordPrompt":true})");
  EXPECT_EQ(JsonText(tools::ResultFor("pty.read", StoppedSession())),
            R"({"type":"pty.read","id":"pty_0000abcd","state":"exited","result":"stopped",)"
            R"("exitCode":null,"exitSignal":"SIGTERM","timedOut":false,"execMainCode":2,)"
            R"("execMainStatus":15,"processesEscaped":true,"note":"Some of its processes )"
            R"(left the session, as under sudo -i or su, and were not stopped."})");
  EXPECT_EQ(JsonText(tools::ResultFor("pty.read", TimedOutSession())),
            R"({"type":"pty.read","id":"pty_0000abcd","state":"exited","result":"timeout",)"
            R"("exitCode":7,"exitSignal":null,"timedOut":true,"execMainCode":1,)"
            R"("execMainStatus":7})");
}

TEST(Dialect, AgentList) {
  EXPECT_EQ(JsonText(tools::ListEntry(BareSession())),
            R"({"id":"pty_0000abcd","unitName":"","title":"","description":"","command":"",)"
            R"("args":[],"workdir":"","pid":0,"cursor":0,"state":"starting"})");
  EXPECT_EQ(JsonText(tools::ListEntry(LiveSession())),
            R"({"id":"pty_3fa85f64","unitName":"pty-3fa85f64.service","title":"Café�",)"
            R"("description":"Builds it","command":"make","args":["-j","2"],"workdir":"/src",)"
            R"("pid":42,"cursor":900,"state":"running","waitingForInput":true,)"
            R"("passwordPrompt":true})");
  EXPECT_EQ(JsonText(tools::ListEntry(StoppedSession())),
            R"({"id":"pty_0000abcd","unitName":"","title":"","description":"","command":"",)"
            R"("args":[],"workdir":"","pid":0,"cursor":0,"state":"exited","result":"stopped",)"
            R"("exitCode":null,"exitSignal":"SIGTERM","timedOut":false,"execMainCode":2,)"
            R"("execMainStatus":15,"processesEscaped":true,"note":"Some of its processes )"
            R"(left the session, as under sudo -i or su, and were not stopped."})");
  EXPECT_EQ(JsonText(tools::ListEntry(TimedOutSession())),
            R"({"id":"pty_0000abcd","unitName":"","title":"","description":"","command":"",)"
            R"("args":[],"workdir":"","pid":0,"cursor":0,"state":"exited","result":"timeout",)"
            R"("exitCode":7,"exitSignal":null,"timedOut":true,"execMainCode":1,)"
            R"("execMainStatus":7})");
}

TEST(Dialect, AgentExitNotice) {
  EXPECT_EQ(JsonText(tools::NoticeJson(NoticeOf(StoppedSession()))),
            R"({"type":"pty.exit","id":"pty_0000abcd","description":"","result":"stopped",)"
            R"("exitCode":null,"exitSignal":"SIGTERM","timedOut":false,"execMainCode":2,)"
            R"("execMainStatus":15,"processesEscaped":true,"note":"Some of its processes )"
            R"(left the session, as under sudo -i or su, and were not stopped.",)"
            R"("timeoutSeconds":null,"outputLines":0,"lastLine":""})");
  EXPECT_EQ(JsonText(tools::NoticeJson(NoticeOf(TimedOutSession()))),
            R"({"type":"pty.exit","id":"pty_0000abcd","description":"","result":"timeout",)"
            R"("exitCode":7,"exitSignal":null,"timedOut":true,"execMainCode":1,)"
            R"("execMainStatus":7,"timeoutSeconds":null,"outputLines":0,"lastLine":""})");
}

TEST(Dialect, Opencode) {
  EXPECT_EQ(JsonText(OpencodeJson(BareSession())),
            R"({"id":"pty_0000abcd","title":"Terminal abcd","command":"","args":[],"cwd":"",)"
            R"("status":"running","pid":0})");
  EXPECT_EQ(JsonText(OpencodeJson(LiveSession())),
            R"({"id":"pty_3fa85f64","title":"Café�","command":"make","args":["-j","2"],)"
            R"("cwd":"/src","status":"running","pid":42})");
  EXPECT_EQ(JsonText(OpencodeJson(StoppedSession())),
            R"({"id":"pty_0000abcd","title":"server","command":"","args":[],"cwd":"",)"
            R"("status":"exited","pid":0,"exitCode":143})");
  EXPECT_EQ(JsonText(OpencodeJson(TimedOutSession())),
            R"({"id":"pty_0000abcd","title":"Terminal abcd","command":"","args":[],"cwd":"",)"
            R"("status":"exited","pid":0,"exitCode":124})");
}

TEST(Dialect, Page) {
  EXPECT_EQ(JsonText(PageJson(BareSession(), /*workspace=*/false)),
            R"({"id":"pty_0000abcd","name":"","title":"","owner":"","command":"","args":[],)"
            R"("cwd":"","cols":0,"rows":0,"workspace":false,"state":"starting",)"
            R"("frozen":false,"busy":false,"foreground":"","waitingForInput":false,)"
            R"("passwordPrompt":false})");
  EXPECT_EQ(JsonText(PageJson(LiveSession(), /*workspace=*/true)),
            R"({"id":"pty_3fa85f64","name":"build","title":"Café�","owner":"agent",)"
            R"("command":"make","args":["-j","2"],"cwd":"/src","cols":80,"rows":24,)"
            R"("workspace":true,"state":"running","frozen":true,"busy":true,)"
            R"("foreground":"sudo","waitingForInput":true,"passwordPrompt":true})");
  EXPECT_EQ(JsonText(PageJson(StoppedSession(), /*workspace=*/false)),
            R"({"id":"pty_0000abcd","name":"server","title":"","owner":"","command":"",)"
            R"("args":[],"cwd":"","cols":0,"rows":0,"workspace":false,"state":"exited",)"
            R"("frozen":false,"busy":false,"foreground":"","waitingForInput":false,)"
            R"("passwordPrompt":false,"result":"stopped","exitCode":null,)"
            R"("exitSignal":"SIGTERM"})");
  EXPECT_EQ(JsonText(PageJson(TimedOutSession(), /*workspace=*/false)),
            R"({"id":"pty_0000abcd","name":"","title":"","owner":"","command":"","args":[],)"
            R"("cwd":"","cols":0,"rows":0,"workspace":false,"state":"exited","frozen":false,)"
            R"("busy":false,"foreground":"","waitingForInput":false,"passwordPrompt":false,)"
            R"("result":"timeout","exitCode":7,"exitSignal":null})");
}

}  // namespace
}  // namespace ptyd::json
