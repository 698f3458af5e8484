#include "client/web/opencode/pty_relay.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "client/web/failure.h"
#include "client/web/opencode/checkpoint.h"
#include "client/web/opencode/utf16.h"
#include "client/web/relay.h"
#include "proto/limits.h"

namespace ptyd::web {
namespace {

// Well within the ring, so that a session that is being watched always has a checkpoint there.
constexpr uint64_t kCheckpointIntervalBytes = 256 * kKiB;

std::string_view LastBytes(std::string_view bytes, size_t count) {
  return bytes.substr(bytes.size() - std::min(count, bytes.size()));
}

class PtyRelay : public Relay {
 public:
  PtyRelay(WebSocket& socket, Stream& stream, Client& client, Framing framing, Position start,
           uint64_t wanted_unit)
      : Relay(socket, stream),
        client_(client),
        framing_(std::move(framing)),
        position_(start),
        wanted_unit_(wanted_unit),
        replay_end_(stream.session().cursor),
        checkpoint_byte_(CheckpointOf(stream.session()).byte) {}

 private:
  absl::Status OnMessage(const Message& message) override {
    Type(framing_.InputIn(message));
    return absl::OkStatus();
  }

  absl::Status OnEvent(const Event& event) override {
    if (const auto* output = std::get_if<event::Output>(&event)) return OnOutput(output->data);
    if (const auto* gap = std::get_if<Gap>(&event)) return OnGap(*gap);
    return absl::OkStatus();
  }

  Deadline OnTurn() override {
    TellCursor();
    return kNoDeadline;
  }

  absl::Status OnOutput(std::string_view bytes) {
    if (position_.byte < replay_end_) {
      const std::string_view replay = bytes.substr(0, replay_end_ - position_.byte);
      bytes.remove_prefix(replay.size());
      Forward(SkipSeen(replay));
      TellCursor();
    }
    Forward(bytes);
    if (position_.byte < checkpoint_byte_ + kCheckpointIntervalBytes) return absl::OkStatus();
    return Recount(position_.byte);
  }

  absl::Status OnGap(const Gap& gap) {
    std::string cancel;
    filter().Interrupt(cancel);
    assembler_ = {};
    Send(cancel);
    PTYD_RETURN_IF_ERROR(Recount(gap.to));
    // A replay that begins late says so by its cursor.
    after_gap_ = peer_unit_.has_value();
    return absl::OkStatus();
  }

  // Returns the part that the peer does not have yet.
  std::string_view SkipSeen(std::string_view bytes) {
    if (position_.unit >= wanted_unit_) return bytes;
    const auto seen = bytes.substr(0, BytesWithinUnits(bytes, wanted_unit_ - position_.unit));
    Advance(seen);
    // The replay can end in the middle of a character, which the peer is then still to get.
    assembler_.Feed(LastBytes(seen, sizeof(char32_t)));
    if (seen.size() < bytes.size()) wanted_unit_ = 0;
    return bytes.substr(seen.size());
  }

  void Forward(std::string_view bytes) {
    std::string filtered;
    filter().Feed(bytes, filtered);
    Advance(bytes);
    Send(filtered);
  }

  void Advance(std::string_view bytes) {
    position_.byte += bytes.size();
    position_.unit += CountUnits(bytes);
    recent_ = std::string(LastBytes(recent_, terminal::kMaxHeldBytes))
                  .append(LastBytes(bytes, terminal::kMaxHeldBytes));
  }

  void Send(std::string_view bytes) {
    const std::string text = assembler_.Feed(bytes);
    framing_.SendOutput(socket(), text);
    if (peer_unit_) *peer_unit_ += CountUnits(text);
  }

  absl::Status Recount(uint64_t byte) {
    PTYD_ASSIGN_OR_RETURN(const SessionInfo session, client_.Status(stream().session().id));
    PTYD_ASSIGN_OR_RETURN(position_, Locate(client_, session, byte));
    checkpoint_byte_ = std::max(byte, CheckpointOf(session).byte);
    return absl::OkStatus();
  }

  // What is held back has not reached the peer, which must get it when it resumes.
  void TellCursor() {
    if (position_.byte < replay_end_) return;
    const uint64_t held =
        CountUnits(LastBytes(recent_, filter().held())) + CountUnits(assembler_.unfinished());
    const uint64_t cursor = position_.unit - std::min(held, position_.unit);
    if (peer_unit_ == cursor && !after_gap_) return;
    framing_.SendCursor(socket(), cursor, std::exchange(after_gap_, false));
    peer_unit_ = cursor;
  }

  Client& client_;
  Framing framing_;
  Utf8Assembler assembler_;
  // The end of what the daemon has sent, and its last bytes.
  Position position_;
  std::string recent_;
  uint64_t wanted_unit_;
  uint64_t replay_end_;
  uint64_t checkpoint_byte_;
  // Where the peer believes that it is. Unset during the replay.
  std::optional<uint64_t> peer_unit_;
  bool after_gap_ = false;
};

// The last known place that is kept and not after `unit`.
absl::StatusOr<Position> PlaceBefore(Client& client, const SessionInfo& session, uint64_t unit) {
  const Position checkpoint = CheckpointOf(session);
  if (checkpoint.byte >= session.first_cursor && checkpoint.unit <= unit) return checkpoint;
  return Locate(client, session, session.first_cursor);
}

absl::Status RunPtyRelay(WebSocket& socket, Client& client, const SessionInfo& session,
                         Framing framing, uint64_t cursor) {
  PTYD_ASSIGN_OR_RETURN(const Position start, PlaceBefore(client, session, cursor));
  PTYD_ASSIGN_OR_RETURN(Stream stream,
                        client.Watch(session.id, {.since = start.byte, .viewer = true}));
  const absl::Status outcome =
      PtyRelay(socket, stream, client, std::move(framing), start, cursor).Run();
  // To opencode, being removed is one of the ways in which a session ends.
  return ExplainFailure(outcome).no_such_session ? absl::OkStatus() : outcome;
}

}  // namespace

void RelayPty(WebSocket& socket, Client& client, const SessionInfo& session, Framing framing,
              uint64_t cursor) {
  CloseAfter(socket, RunPtyRelay(socket, client, session, std::move(framing), cursor));
}

}  // namespace ptyd::web
