#include "supervisor/helpers/screen/release_0_1.h"

#include <cstdint>
#include <cstring>
#include <variant>

namespace ptyd::screen::release_0_1 {
namespace {

// A message is this, and then its bytes.
struct Header {
  enum Kind : uint32_t {
    kResize,
    kRestore,
    kOutput,
    kOutputToAnswer,
    kSnapshotRequest,
    kCheckpoint,
    kProgress,
    kSnapshotPart,
    kSnapshotEnd,
  };

  Kind kind = kResize;
  uint16_t cols = 0;
  uint16_t rows = 0;
  Position at;
};

bool SendWithHeader(const ipc::PacketSocket& socket, const Header& header, std::string_view bytes) {
  return socket.SendPacket({reinterpret_cast<const char*>(&header), sizeof(header)}, bytes);
}

}  // namespace

// kResize is 0. A message of today starts with its length, which is not.
bool IsFirstOrder(std::string_view packet) {
  const std::optional<Order> order = DecodeOrder(packet);
  return order && std::holds_alternative<Resize>(*order);
}

std::optional<Order> DecodeOrder(std::string_view packet) {
  Header header;
  if (packet.size() < sizeof(header)) return std::nullopt;
  std::memcpy(&header, packet.data(), sizeof(header));
  const std::string_view bytes = packet.substr(sizeof(header));
  // clang-format off
  switch (header.kind) {
    case Header::kResize:          return Resize{header.cols, header.rows};
    case Header::kRestore:         return Restore{bytes};
    case Header::kOutput:          return Output{header.at.cursor, false, bytes};
    case Header::kOutputToAnswer:  return Output{header.at.cursor, true, bytes};
    case Header::kSnapshotRequest: return SnapshotRequest{bytes};
    default:                       return std::nullopt;
  }
  // clang-format on
}

bool SendReport(const ipc::PacketSocket& socket, const Report& report) {
  if (const auto* checkpoint = std::get_if<Checkpoint>(&report)) {
    return SendWithHeader(socket, {.kind = Header::kCheckpoint, .at = checkpoint->at},
                          checkpoint->bytes);
  }
  if (const auto* progress = std::get_if<Progress>(&report)) {
    return SendWithHeader(socket, {.kind = Header::kProgress, .at = progress->at},
                          progress->answers);
  }
  const auto& part = std::get<SnapshotPart>(report);
  const Header::Kind kind = part.last ? Header::kSnapshotEnd : Header::kSnapshotPart;
  return SendWithHeader(socket, {.kind = kind, .at = part.at}, part.bytes);
}

}  // namespace ptyd::screen::release_0_1
