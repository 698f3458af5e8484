// Requests for output that can come from the disk.

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/server/handlers/handlers.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/validate.h"

namespace ptyd {
namespace {

constexpr int kMaxChunkParts = 4096;

// Ends the call if the caller has too many waiting for the disk already.
bool AdmitToDisk(Call& call) {
  const absl::Status room = call.ClaimOne(call.share().recording_reads);
  if (!room.ok()) call.Finish(room);
  return room.ok();
}

RecordingQuery RecordingQueryOf(const RequestContext& context) {
  return {context.scope,
          context.session ? context.session->spec().unit_name() : context.request.session(),
          context.call->caller().uid};
}

// What to say if no recording is found.
absl::Status WhyNoRecording(const RequestContext& context) {
  const Session* session = context.session;
  std::string why;
  if (session == nullptr) {
    why = absl::StrCat(SessionNotFound(context.request.session()).message(),
                       ". A session leaves one only with --record, or if its profile records");
  } else if (!IsRecorded(session->spec())) {
    why = absl::StrCat(session->id(), " was not started with --record, and its profile, ",
                       session->spec().profile(),
                       ", does not record. `ptyctl read` gives its kept output");
  } else {
    why = "that of " + session->id() + " has been deleted, or could not be made";
  }
  return MakeError(wire::Error::SESSION_NOT_FOUND, "no recording: " + why);
}

template <typename Result>
absl::StatusOr<Result> OrIfMissing(absl::StatusOr<Result> result, const absl::Status& missing) {
  if (ReasonOf(result.status()) == wire::Error::SESSION_NOT_FOUND) return missing;
  return result;
}

// Gives how many of `piece`'s bytes the parts cover.
size_t AddParts(const Ring& ring, const Ring::Piece& piece, wire::Chunk& chunk) {
  size_t covered = 0;
  while (covered < piece.data.size() && chunk.parts_size() < kMaxChunkParts) {
    const Ring::Piece part =
        ring.ReadOneStreamAt(piece.cursor + covered, piece.data.size() - covered);
    if (covered == 0 && part.standard_error) chunk.add_parts(0);
    chunk.add_parts(static_cast<uint32_t>(part.data.size()));
    covered += part.data.size();
  }
  return covered;
}

wire::Chunk ChunkFromRing(const Session& session, const Screens& screens, const wire::Read& read) {
  const Ring ring = session.ring();
  const Ring::Piece piece = ring.ReadAt(read.since(), read.max_bytes(), session.exited());
  wire::Chunk chunk;
  if (piece.gap) *chunk.mutable_gap() = *piece.gap;
  chunk.set_cursor(piece.cursor);
  chunk.set_data(piece.data.data(),
                 session.spec().pipes() ? AddParts(ring, piece, chunk) : piece.data.size());
  chunk.set_newlines_before(ring.NewlinesBefore(piece.cursor));
  chunk.set_end_cursor(ring.end());
  chunk.set_exited(session.exited());
  screens.AddSizes(session, chunk);
  return chunk;
}

void AnswerRead(Call& call, absl::StatusOr<wire::Chunk> chunk) {
  if (chunk.ok() && chunk->has_gap()) call.share().tally.Count(chunk->gap());
  call.Finish(std::move(chunk), &wire::Reply::mutable_chunk);
}

// Whatever the recording cannot give is a gap before what the ring has.
void ReadBeforeRing(const RequestContext& context, const wire::Read& read) {
  context.services.recordings.Read(
      context.call->share(), RecordingQueryOf(context), read,
      [call = context.call, weak = context.session->weak_from_this(),
       &screens = context.services.screens, read](absl::StatusOr<wire::Chunk> chunk) {
        if (const std::shared_ptr<Session> session = weak.lock()) {
          if (!chunk.ok() || chunk->data().empty()) chunk = ChunkFromRing(*session, screens, read);
          chunk->set_end_cursor(session->ring().end());
          chunk->set_exited(session->exited());
        }
        AnswerRead(*call, std::move(chunk));
      });
}

void ReadGoneSession(const RequestContext& context, const wire::Read& read) {
  const absl::Status missing =
      context.services.registry.Find(context.scope, context.request.session()).status();
  if (context.request.sandboxes()) return context.call->Finish(missing);
  context.services.recordings.Read(
      context.call->share(), RecordingQueryOf(context), read,
      [call = context.call, missing](absl::StatusOr<wire::Chunk> chunk) {
        AnswerRead(*call, OrIfMissing(std::move(chunk), missing));
      });
}

// A file tells only of its session's start and end.
void UpdateKeptSessions(const Registry& registry, wire::RecordingList& list) {
  for (wire::RecordingInfo& recording : *list.mutable_recordings()) {
    wire::Session& listed = *recording.mutable_session();
    const Session* kept = registry.Find({}, listed.id()).value_or(nullptr);
    if (kept == nullptr || kept->spec().unit_name() != listed.unit_name()) continue;
    listed.set_name(kept->name());
    if (!kept->exited()) listed.set_state(kept->status().state());
  }
}

}  // namespace

void HandleRead(const RequestContext& context) {
  wire::Read read;
  const uint32_t wanted = context.request.read().max_bytes();
  read.set_since(context.request.read().since());
  read.set_max_bytes(wanted == 0 ? kMaxChunkBytes : std::min<uint32_t>(wanted, kMaxChunkBytes));
  const Session* session = context.session;
  if (session == nullptr) {
    if (AdmitToDisk(*context.call)) ReadGoneSession(context, read);
  } else if (absl::Status valid = ValidateCursor(read.since(), session->ring().end());
             !valid.ok()) {
    context.call->Finish(valid);
  } else if (read.since() < session->ring().start() && IsRecorded(session->spec())) {
    if (AdmitToDisk(*context.call)) ReadBeforeRing(context, read);
  } else {
    AnswerRead(*context.call, ChunkFromRing(*session, context.services.screens, read));
  }
}

void HandleExport(const RequestContext& context) {
  if (!AdmitToDisk(*context.call)) return;
  context.services.recordings.Export(
      context.call->share(), RecordingQueryOf(context), context.request.export_recording().offset(),
      [call = context.call, missing = WhyNoRecording(context)](auto page) {
        call->FinishOffLoop(OrIfMissing(std::move(page), missing),
                            wire::Reply::kRecordingFieldNumber);
      });
}

void HandleListRecordings(const RequestContext& context) {
  if (!AdmitToDisk(*context.call)) return;
  context.services.recordings.List(
      context.call->share(), RecordingQueryOf(context), context.request.list_recordings(),
      [call = context.call, &registry = context.services.registry,
       missing = WhyNoRecording(context)](absl::StatusOr<wire::RecordingList> list) {
        if (list.ok()) UpdateKeptSessions(registry, *list);
        call->FinishOffLoop(OrIfMissing(std::move(list), missing),
                            wire::Reply::kRecordingsFieldNumber);
      });
}

void HandleDeleteRecording(const RequestContext& context) {
  if (!AdmitToDisk(*context.call)) return;
  context.services.recordings.Delete(
      context.call->share(), RecordingQueryOf(context),
      [call = context.call, missing = WhyNoRecording(context)](auto deleted) {
        call->Finish(OrIfMissing(std::move(deleted), missing).status());
      });
}

}  // namespace ptyd
