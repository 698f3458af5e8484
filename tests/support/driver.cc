#include "tests/support/driver.h"

#include "absl/strings/str_cat.h"

namespace ptyd::test {

std::string Driver::Spawn(const std::string& script) { return Spawn(ScriptRequest(script)).id(); }

std::string Driver::SpawnReady(const std::string& script) {
  std::string id = Spawn(script);
  AwaitOutput(id, "READY");
  return id;
}

wire::Session Driver::Status(const std::string& id) { return Call(StatusRequest(id)).session(); }

std::vector<wire::Session> Driver::List() {
  std::vector<wire::Session> sessions;
  wire::Request request;
  request.mutable_list();
  do {
    const wire::Sessions page = Call(request).sessions();
    sessions.insert(sessions.end(), page.sessions().begin(), page.sessions().end());
    request.mutable_list()->set_page(page.next_page());
  } while (request.list().page() != 0);
  return sessions;
}

wire::Session Driver::Stop(const std::string& id) { return Call(StopRequest(id)).session(); }

void Driver::Remove(const std::string& id) { Call(RemoveRequest(id)); }

void Driver::Write(const std::string& id, const std::string& data) { Call(WriteRequest(id, data)); }

std::string Driver::Output(const std::string& id) {
  std::string output;
  while (true) {
    const wire::Chunk chunk = Call(ReadRequest(id, output.size())).chunk();
    if (chunk.has_gap()) Abandon(absl::StrCat("a gap at ", output.size(), " in ", id));
    output += chunk.data();
    if (output.size() >= chunk.end_cursor()) return output;
  }
}

std::string Driver::AwaitOutput(const std::string& id, const std::string& text) {
  const uint64_t stream = Send(WatchRequest(id));
  std::string output;
  while (output.find(text) == std::string::npos) {
    const wire::Reply reply = Receive(stream);
    if (reply.has_error() || reply.has_done()) {
      Abandon(absl::StrCat(id, " never printed ", Printable(text), " but ", Printable(output), " ",
                           reply.error().message()));
    }
    output += reply.event().output().data();
  }
  wire::Request cancel;
  cancel.mutable_cancel()->set_request(stream);
  Send(cancel);
  return output.substr(0, output.find(text));
}

wire::Session Driver::AwaitEnd(const std::string& id) {
  wire::Request request = RequestOn(id);
  request.mutable_watch()->set_no_output(true);
  const uint64_t stream = Send(request);
  wire::Session last;
  for (wire::Reply reply = Receive(stream); !reply.has_done(); reply = Receive(stream)) {
    if (reply.has_error()) Abandon("cannot watch " + id + ": " + reply.error().message());
    if (reply.has_session()) last = reply.session();
    if (reply.event().has_state()) last = reply.event().state();
  }
  return last;
}

wire::Request ScriptRequest(const std::string& script) {
  return SpawnRequest({"sh", "-c", script});
}

wire::Request StatusRequest(const std::string& id) {
  wire::Request request = RequestOn(id);
  request.mutable_status();
  return request;
}

wire::Request StopRequest(const std::string& id) {
  wire::Request request = RequestOn(id);
  request.mutable_stop();
  return request;
}

wire::Request RemoveRequest(const std::string& id) {
  wire::Request request = RequestOn(id);
  request.mutable_remove();
  return request;
}

wire::Request ReadRequest(const std::string& id, uint64_t since) {
  wire::Request request = RequestOn(id);
  request.mutable_read()->set_since(since);
  return request;
}

wire::Request WatchRequest(const std::string& id, uint64_t since) {
  wire::Request request = RequestOn(id);
  request.mutable_watch()->set_since(since);
  return request;
}

wire::Request WriteRequest(const std::string& id, const std::string& data) {
  wire::Request request = RequestOn(id);
  request.mutable_write()->set_data(data);
  return request;
}

wire::Request ResizeRequest(const std::string& id, uint32_t cols, uint32_t rows) {
  wire::Request request = RequestOn(id);
  request.mutable_resize()->mutable_size()->set_cols(cols);
  request.mutable_resize()->mutable_size()->set_rows(rows);
  return request;
}

wire::Request SignalRequest(const std::string& id, int number, wire::Signal::Target target) {
  wire::Request request = RequestOn(id);
  request.mutable_signal()->set_number(number);
  request.mutable_signal()->set_target(target);
  return request;
}

std::string Ending(const wire::Session& session) {
  if (session.state() != wire::STATE_EXITED) return wire::State_Name(session.state());
  const wire::Outcome& outcome = session.outcome();
  return absl::StrCat(wire::Outcome::Result_Name(outcome.result()), " ", outcome.exec_main_code(),
                      " ", outcome.exec_main_status());
}

std::string Refusal(const wire::Reply& reply) {
  return reply.has_error() ? wire::Error::Reason_Name(reply.error().reason()) : "none";
}

}  // namespace ptyd::test
