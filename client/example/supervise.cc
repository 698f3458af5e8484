// Runs its arguments under ptyd with a deadline of one minute, and prints the output and result.

#include <iostream>

#include "ptyd/client.h"

namespace {

absl::StatusOr<ptyd::Outcome> Supervise(const std::vector<std::string>& argv) {
  absl::StatusOr<ptyd::Client> client = ptyd::Client::Connect();
  if (!client.ok()) return client.status();

  // With a lease the session goes when this program does; a lossless one also waits for us to read.
  ptyd::Lease lease = client->NewLease();
  lease.lossless = true;
  const auto session = client->Spawn({.argv = argv,
                                      .limits = {.timeout = std::chrono::minutes(1)},
                                      .lease = lease,
                                      .piped_output = true});
  if (!session.ok()) return session.status();

  auto stream = client->Watch(session->id, {.since = 0, .lease_token = lease.token});
  if (!stream.ok()) return stream.status();
  while (true) {
    const auto next = stream->Next();
    if (!next.ok()) return next.status();
    const ptyd::Event event = next->value_or(ptyd::event::Ended{});
    if (const auto* output = std::get_if<ptyd::event::Output>(&event)) std::cout << output->data;
    if (std::holds_alternative<ptyd::event::Ended>(event)) break;
  }
  return stream->session().outcome.value_or(ptyd::Outcome{});
}

}  // namespace

int main(int argc, char** argv) {
  const absl::StatusOr<ptyd::Outcome> outcome = Supervise({argv + 1, argv + argc});
  if (!outcome.ok()) {
    std::cerr << outcome.status().message() << "\n";
    return 125;
  }
  std::cout << "result: " << ptyd::ResultName(outcome->result) << "\n";
  return ptyd::ExitStatus(*outcome);
}
