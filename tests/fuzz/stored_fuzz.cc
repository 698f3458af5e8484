// What the fd store hands a new daemon: a session's file, damaged in any way, and its name.

#include <array>
#include <string>

#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/storage/stored_names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/session/fake_host.h"

namespace ptyd::fuzz {
namespace {

using test::FakeHost;

void CheckName(std::string_view name) {
  const std::optional<ParsedFileName> parsed = ParseFileName(name);
  Require(!parsed || FileName(parsed->id, parsed->uid) == name, "a name has one spelling");
}

// Most of the header is unused room, so this aims at the start of one of its parts.
void Scribble(Script& script, SessionHeader& header) {
  const std::array<void*, 6> parts = {&header,         &header.ring,       &header.ring.break_count,
                                      &header.writers, &header.checkpoint, &header.status};
  char* place = static_cast<char*>(parts.at(script.Pick(parts.size()))) + script.Pick(128);
  script.Take(1 + script.Pick(8)).copy(place, 8);
}

// Messages that are joined are merged, so any field can get any value.
template <typename Message>
Message Merged(Message message, std::string_view changes) {
  Message merged;
  return merged.ParseFromString(message.SerializeAsString().append(changes)) ? merged : message;
}

void StoreDamagedCopy(Script& script, FakeHost& host, const Session& session) {
  const stored::Spec spec = Merged(session.spec(), script.Text());
  const stored::Status status = Merged(session.status(), script.Text());
  const auto created = SessionFile::Create(spec, status, 1 + script.Pick());
  // A merge can add fields of a wire type that no spec has.
  if (!created.ok()) return;
  SessionFile* const file = created->get();
  file->ring().Append(script.Text().substr(0, file->ring().capacity()));
  while (!script.done()) Scribble(script, file->header());
  Require(host.store.Keep(FileName(session.id(), test::kAliceUid), file->fd()).ok(), "it is kept");
}

void CheckOutput(const Ring& ring) {
  size_t kept = 0;
  for (uint64_t cursor = 0; cursor < ring.end();) {
    const Ring::Piece piece = ring.ReadAt(cursor, kMaxChunkBytes);
    Require(piece.cursor == cursor || piece.gap.has_value(), "what is skipped is a gap");
    Require(piece.cursor + piece.data.size() > cursor, "a reader gets on");
    cursor = piece.cursor + piece.data.size();
    kept += piece.data.size();
  }
  Require(kept == ring.end() - ring.start() && kept <= ring.capacity(), "all that is kept is read");
}

void Use(FakeHost& host, Session& session) {
  CheckOutput(session.ring());
  Require(Describe(session, Detail::kBrief).uid() == test::kAliceUid, "it keeps its user");
  Require(session.checkpoint().size() <= kMaxCheckpointBytes, "the checkpoint is bounded");
  if (session.exited()) return;
  wire::Write write;
  write.set_writer(1);
  write.set_data("typed\n");
  write.set_retry(true);
  bool answered = false;
  const auto place = session.input().Push(write, [&](const auto&) { answered = true; });
  Require(answered, "a short write is answered at once");
  host.Print(session, "printed\n");
  CheckOutput(session.ring());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer about_strings_that_are_not_utf8;
  CheckName(Bytes(data, size));
  Script script(Bytes(data, size));
  FakeHost host;
  const std::string bystander = host.Run(test::SpawnNamed("b"), test::kBobUid).value()->id();
  StoreDamagedCopy(script, host, *host.Run(test::SpawnNamed("a")).value());
  host.Restart();

  for (Session* session : host.core->registry.Select({test::kAliceUid})) Use(host, *session);
  const size_t before = host.sessions().size();
  Require(host.Run(test::SpawnNamed("c"), test::kBobUid).ok(), "a spawn works");
  Require(host.Run(test::SpawnNamed("d"), test::kBobUid).ok(), "a spawn works");
  Require(host.sessions().size() == before + 2, "a new session replaces none");
  const absl::StatusOr<Session*> other = host.core->registry.Find({test::kBobUid}, bystander);
  Require(other.ok() && !(*other)->exited(), "the other session is unharmed");

  for (Session* session : host.sessions()) session->Remove({});
  while (!host.backend.units().empty()) {
    host.backend.units().begin()->second.End(wire::Outcome::STOPPED);
  }
  host.loop.Run();
  Require(host.store.fds.empty() && host.core->registry.sessions().empty(), "nothing is left");
  return 0;
}

}  // namespace ptyd::fuzz
