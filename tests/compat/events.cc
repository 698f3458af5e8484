// Runs a command and prints its events, as a program written for release 0.1.0 may: with one
// overload for each alternative of ptyd::Event, and none for the rest. A new alternative would stop
// every such program from compiling, so do not add an overload here.

#include <iostream>
#include <variant>

#include "ptyd/client.h"

namespace {

namespace event = ptyd::event;

// Each overload says whether more events follow.
struct Printer {
  bool operator()(const event::Output& output) const { return Print("output " + output.data); }
  bool operator()(const ptyd::Gap&) const { return Print("gap"); }
  bool operator()(const event::Resized&) const { return Print("resized"); }
  bool operator()(const event::Changed&) const { return Print("changed"); }
  bool operator()(const ptyd::Activity&) const { return Print("activity"); }
  bool operator()(const event::Answerer&) const { return Print("answerer"); }
  bool operator()(const event::Typed&) const { return Print("typed"); }
  bool operator()(const event::Disconnected&) const { return Print("disconnected"); }
  bool operator()(const event::Reconnected&) const { return Print("reconnected"); }
  bool operator()(const event::Removed&) const { return Print("removed"); }
  bool operator()(const event::Synced&) const { return Print("synced"); }
  bool operator()(const event::Ended&) const { return !Print("ended"); }

  static bool Print(const std::string& line) { return (std::cout << line << "\n").good(); }
};

absl::Status PrintEvents(const std::vector<std::string>& argv) {
  absl::StatusOr<ptyd::Client> client = ptyd::Client::Connect();
  if (!client.ok()) return client.status();
  const auto session = client->Spawn({.argv = argv});
  if (!session.ok()) return session.status();
  auto stream = client->Watch(session->id, {.since = 0});
  if (!stream.ok()) return stream.status();
  while (true) {
    const auto next = stream->Next();
    if (!next.ok()) return next.status();
    if (!std::visit(Printer{}, next->value())) return client->Remove(session->id);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = PrintEvents({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
