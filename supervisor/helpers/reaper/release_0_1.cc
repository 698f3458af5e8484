#include "supervisor/helpers/reaper/release_0_1.h"

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <variant>

namespace ptyd::reaper::release_0_1 {
namespace {

struct RawOrder {
  enum Kind : int32_t { kStop, kSignalMain, kSignalAll };

  Kind kind = kStop;
  int32_t signal = 0;
};

struct RawReport {
  enum Kind : int32_t { kCannotStart, kSignalled, kStopping, kEnded };

  Kind kind = kCannotStart;
  int32_t error = 0;
  int32_t cause = 0;
  int32_t code = 0;
  int32_t status = 0;
  int32_t unused = 0;
  uint64_t cpu_us = 0;
};

RawReport ToRaw(const Report& report) {
  if (const auto* failure = std::get_if<CannotStart>(&report)) {
    return {RawReport::kCannotStart, failure->error};
  }
  if (const auto* tally = std::get_if<Signalled>(&report)) {
    if (tally->refused > 0) return {RawReport::kSignalled, EPERM};
    return {RawReport::kSignalled, tally->sent > 0 ? 0 : ESRCH};
  }
  if (const auto* end = std::get_if<Ended>(&report)) {
    return {RawReport::kEnded, 0, end->cause, end->code, end->status, 0, end->cpu_us};
  }
  return {RawReport::kStopping};
}

}  // namespace

std::optional<Start> StartFromArguments(std::span<char*> argv) {
  if (argv.size() != 5) return std::nullopt;
  return Start{.timeout_ms = std::strtoull(argv[2], nullptr, 10),
               .no_new_privileges = std::string_view(argv[3]) == "1",
               .fd_limit = std::strtoull(argv[4], nullptr, 10),
               .launcher = argv[1]};
}

std::optional<Order> DecodeOrder(std::string_view packet) {
  RawOrder raw;
  if (packet.size() != sizeof(raw)) return std::nullopt;
  std::memcpy(&raw, packet.data(), sizeof(raw));
  if (raw.kind == RawOrder::kStop) return Stop{};
  return Signal{.number = raw.signal, .all_processes = raw.kind == RawOrder::kSignalAll};
}

void SendReport(const ipc::PacketSocket& socket, const Report& report) {
  const RawReport raw = ToRaw(report);
  socket.SendPacket({reinterpret_cast<const char*>(&raw), sizeof(raw)});
}

}  // namespace ptyd::reaper::release_0_1
