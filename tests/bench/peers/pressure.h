// What a bad neighbour sends.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/clock.h"
#include "proto/ptyd.pb.h"

namespace ptyd::bench {

// As many arguments as exec takes.
inline constexpr int kMostArguments = 200'000;

// `argv`, followed by kMostArguments more.
wire::Request SpawnWithMostArguments(std::vector<std::string> argv);

// The costliest requests of one type. The first of `sessions` has kMostArguments, a full ring and
// the largest screen, and prints all the time. A type with no known costly form is sent empty.
std::vector<wire::Request> CostliestRequests(wire::Request::BodyCase type,
                                             const std::vector<std::string>& sessions);

struct Pressure {
  std::vector<wire::Request> requests;
  // Enough for all the requests and streams that a user may have open.
  size_t connections = 8;
  // Bytes of tiny unknown fields for each request, which are the slowest to parse.
  size_t padding = 0;
};

// Sends the requests over and over, as fast as the daemon takes them, and reads what comes back.
// Then closes all connections at once. Gives the number of replies.
size_t Press(const Pressure& pressure, const std::string& socket_path, const std::string& user,
             Duration time);

}  // namespace ptyd::bench
