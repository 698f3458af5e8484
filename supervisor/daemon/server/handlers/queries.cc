// Requests that change nothing.

#include <algorithm>
#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/encoded_fields.h"

namespace ptyd {
namespace {

constexpr int kMinPageSessions = 4;
constexpr int kMaxPageSessions = 128;
constexpr size_t kMaxPageBytes = 512 * kKiB;
constexpr size_t kDefaultHistoryRecords = 200;

wire::Session DescribeWith(std::optional<wire::Activity> activity, const Session& session) {
  wire::Session described = Describe(session, Detail::kWithoutArgv);
  if (activity) *described.mutable_activity() = *std::move(activity);
  return described;
}

absl::StatusOr<wire::Chunk> ReadChunk(const Session& session, const wire::Read& read) {
  const Ring ring = session.ring();
  PTYD_RETURN_IF_ERROR(ValidateCursor(read.since(), ring.end()));
  const size_t max_bytes =
      read.max_bytes() == 0 ? kMaxChunkBytes : std::min<size_t>(read.max_bytes(), kMaxChunkBytes);
  const Ring::Piece piece = ring.ReadAt(read.since(), max_bytes, session.exited());
  wire::Chunk chunk;
  if (piece.gap) *chunk.mutable_gap() = *piece.gap;
  chunk.set_cursor(piece.cursor);
  chunk.set_data(piece.data.data(), piece.data.size());
  chunk.set_newlines_before(ring.NewlinesBefore(piece.cursor));
  chunk.set_end_cursor(ring.end());
  chunk.set_exited(session.exited());
  return chunk;
}

}  // namespace

void HandleExplain(const Handling& h) {
  absl::Status admitted = ValidateSpawn(h.request.explain());
  if (admitted.ok()) admitted = h.services.spawner.CheckRate(h.call->caller().uid);
  if (!admitted.ok()) return h.call->Finish(admitted);
  h.services.gatekeeper.Explain(
      h.call->caller(), h.request.explain(), [call = h.call](wire::Explanation explanation) {
        call->Finish<wire::Explanation>(std::move(explanation), &wire::Reply::mutable_explanation);
      });
}

// A page ends with the caller's turn.
void HandleList(const Handling& h) {
  std::string page;
  int count = 0;
  for (Session* session : h.services.registry.Select(h.scope)) {
    if (session->spec().sequence() < h.request.list().page()) continue;
    const bool full = count == kMaxPageSessions || page.size() > kMaxPageBytes;
    if (full || (count >= kMinPageSessions && h.call->share().TurnIsOver())) {
      wire::Sessions more;
      more.set_next_page(session->spec().sequence());
      more.AppendToString(&page);
      break;
    }
    auto activity =
        h.request.list().brief_activity() ? session->ProbeTerminal() : session->ProbeActivity();
    const std::string described = DescribeWith(std::move(activity), *session).SerializeAsString();
    AppendFieldHead(wire::Sessions::kSessionsFieldNumber,
                    described.size() + session->encoded_argv().size(), page);
    page.append(described).append(session->encoded_argv());
    ++count;
  }
  h.call->SendEncoded(wire::Reply::kSessionsFieldNumber, page);
  h.call->Abandon();
}

void HandleStatus(const Handling& h) {
  wire::Session described = DescribeWith(h.session->ProbeActivity(), *h.session);
  *described.mutable_usage() = h.session->Usage();
  h.call->SendSession(described, *h.session);
  h.call->Abandon();
}

void HandleRead(const Handling& h) {
  h.call->Finish(ReadChunk(*h.session, h.request.read()), &wire::Reply::mutable_chunk);
}

void HandleScreen(const Handling& h) {
  h.services.screens.Snapshot(*h.session, h.call->share(), h.request.screen().query(),
                              [call = h.call](absl::StatusOr<wire::Snapshot> snapshot) {
                                call->Finish(std::move(snapshot), &wire::Reply::mutable_snapshot);
                              });
}

void HandleHistory(const Handling& h) {
  if (absl::Status rate = h.services.spawner.CheckRate(h.call->caller().uid); !rate.ok())
    return h.call->Finish(rate);
  const size_t limit = h.request.history().limit();
  const Audit::Query query{h.scope.uid, h.scope.owner, limit == 0 ? kDefaultHistoryRecords : limit};
  if (absl::Status room = h.call->ClaimOne(h.call->share().journal_reads); !room.ok())
    return h.call->Finish(room);
  h.services.audit.Read(query, [call = h.call](absl::StatusOr<wire::Records> records) {
    call->FinishOffLoop(std::move(records), wire::Reply::kRecordsFieldNumber);
  });
}

void HandleExport(const Handling& h) {
  const absl::StatusOr<Session*> kept = h.services.registry.Find(h.scope, h.request.session());
  const std::string& key = kept.ok() ? (*kept)->id() : h.request.session();
  h.services.recordings.Export(h.scope, key, h.request.export_recording().offset(),
                               [call = h.call](absl::StatusOr<wire::Recording> recording) {
                                 call->FinishOffLoop(std::move(recording),
                                                     wire::Reply::kRecordingFieldNumber);
                               });
}

}  // namespace ptyd
