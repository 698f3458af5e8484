#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <variant>

// What a sandbox's keeper and its ptyd-relay say to each other, on the relay's standard input.
//
// The keeper decides and connects, and reads nothing that the sandbox sends. The relay reads all of
// it, and can open nothing: every socket that it has came with one of these orders. So whoever took
// the relay over would reach no host that the sandbox could not.
namespace ptyd::relay {

// Those that are carried, are being made or refused, or wait for a person.
inline constexpr size_t kMaxConnections = 2048;
inline constexpr size_t kMaxTextBytes = 768;
using MessageBuffer = std::array<char, 1024>;

// With the resolver's UDP socket.
struct ServeNames {};

// The answer to a LookUp.
struct Address {
  uint64_t ticket = 0;
  // In host byte order. 0: there is no such name.
  uint32_t ipv4 = 0;

  static auto Fields(auto& m) { return std::tie(m.ticket, m.ipv4); }
};

// With two connected sockets: the one inside the sandbox, and the one outside.
struct Carry {
  uint64_t connection = 0;
  // The only host that the sandbox may name on it. Empty: nothing is checked.
  std::string host;
  uint16_t port = 0;

  static auto Fields(auto& m) { return std::tie(m.connection, m.host, m.port); }
};

// Tell the sandbox's side why, in its own protocol. With that side's socket, unless the connection
// was being carried.
struct Refuse {
  uint64_t connection = 0;
  std::string text;

  static auto Fields(auto& m) { return std::tie(m.connection, m.text); }
};

struct Cut {
  uint64_t connection = 0;

  static auto Fields(auto& m) { return std::tie(m.connection); }
};

using Order = std::variant<ServeNames, Address, Carry, Refuse, Cut>;

// The relay's first message. If `failure` is set, it could not confine itself, and exits.
struct Started {
  std::string failure;

  static auto Fields(auto& m) { return std::tie(m.failure); }
};

struct LookUp {
  uint64_t ticket = 0;
  std::string name;

  static auto Fields(auto& m) { return std::tie(m.ticket, m.name); }
};

// Nothing more is carried until the keeper refuses or cuts the connection.
struct WrongName {
  uint64_t connection = 0;
  std::string text;

  static auto Fields(auto& m) { return std::tie(m.connection, m.text); }
};

// The last word on each connection that the relay was given.
struct Closed {
  uint64_t connection = 0;
  uint64_t sent = 0;
  uint64_t received = 0;

  static auto Fields(auto& m) { return std::tie(m.connection, m.sent, m.received); }
};

using Report = std::variant<Started, LookUp, WrongName, Closed>;

}  // namespace ptyd::relay
