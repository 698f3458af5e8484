#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/connection.h"
#include "tests/support/daemon.h"

namespace ptyd::test {

// A Connection with shorthands for requests that must succeed.
class Driver : public Connection {
 public:
  Driver(const Daemon& daemon, const std::string& user) : Connection(daemon.socket_path(), user) {}

  wire::Session Spawn(wire::Request request) { return Call(std::move(request)).session(); }
  // `sh -c SCRIPT`. Returns the id.
  std::string Spawn(const std::string& script);
  // Also waits until the script prints READY.
  std::string SpawnReady(const std::string& script);

  wire::Session Status(const std::string& id);
  std::vector<wire::Session> List();
  wire::Session Stop(const std::string& id);
  void Remove(const std::string& id);
  void Write(const std::string& id, const std::string& data);

  // All that is kept. A gap fails the test.
  std::string Output(const std::string& id);
  // Returns the output before `text`.
  std::string AwaitOutput(const std::string& id, const std::string& text);
  wire::Session AwaitEnd(const std::string& id);
};

wire::Request ScriptRequest(const std::string& script);
wire::Request StatusRequest(const std::string& id);
wire::Request StopRequest(const std::string& id);
wire::Request RemoveRequest(const std::string& id);
wire::Request ReadRequest(const std::string& id, uint64_t since = 0);
wire::Request WatchRequest(const std::string& id, uint64_t since = 0);
wire::Request WriteRequest(const std::string& id, const std::string& data);
wire::Request ResizeRequest(const std::string& id, uint32_t cols, uint32_t rows);
wire::Request SignalRequest(const std::string& id, int number,
                            wire::Signal::Target target = wire::Signal::MAIN);

// For comparisons: "STOPPED 2 15", or the state of a session that has not ended.
std::string Ending(const wire::Session& session);
// "SESSION_NOT_FOUND", or "none" if the reply is no error.
std::string Refusal(const wire::Reply& reply);

}  // namespace ptyd::test
