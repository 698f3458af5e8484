// Sessions with pipes: their file through kills of the daemon, and their input.

#include <fcntl.h>
#include <unistd.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "base/io.h"
#include "supervisor/daemon/session/pipes/pipes.h"
#include "supervisor/daemon/storage/session_file.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

constexpr size_t kOddRingBytes = 101;

std::unique_ptr<SessionFile> FileWithPipes() {
  stored::Spec spec;
  spec.set_id("pty_3fa85f64");
  spec.set_run_as_uid(geteuid());
  spec.set_pipes(true);
  stored::Status status;
  status.mutable_size()->set_cols(1);
  return SessionFile::Create(spec, status, kOddRingBytes).value();
}

absl::StatusOr<std::unique_ptr<SessionFile>> AfterKill(const SessionFile& file) {
  return SessionFile::Recover(UniqueFd(fcntl(file.fd(), F_DUPFD_CLOEXEC, 0)));
}

// Standard output is written in small letters, and standard error in capitals.
void ExpectRingEndsAs(const Ring& ring, const std::string& written) {
  std::string kept;
  for (uint64_t cursor = ring.start(); cursor < ring.end();) {
    const Ring::Piece piece = ring.ReadOneStreamAt(cursor, kOddRingBytes);
    ASSERT_FALSE(piece.gap || piece.data.empty());
    for (const char letter : piece.data) ASSERT_EQ(letter < 'a', piece.standard_error);
    kept += piece.data;
    cursor += piece.data.size();
  }
  ASSERT_EQ(ring.end(), written.size());
  ASSERT_EQ(kept, written.substr(ring.start()));
}

TEST(PipeFile, AKillAtAnyStepLosesNoByteAndMixesUpNoStream) {
  std::mt19937 random(1);
  std::unique_ptr<SessionFile> file = FileWithPipes();
  const Pipe pipe = MakePipe().value();
  std::string written;
  for (int round = 0; round < 3000 && !HasFailure(); ++round) {
    const bool standard_error = random() % 2 == 0;
    const size_t room = file->BeginSplice(1 + random() % 40, standard_error);
    // 0 is a kill before the splice.
    std::string bytes(random() % (room + 1), '\0');
    for (char& byte : bytes) byte = static_cast<char>((standard_error ? 'A' : 'a') + random() % 26);
    if (!bytes.empty()) {
      ASSERT_TRUE(WriteAll(pipe.write_end.get(), bytes).ok());
      ASSERT_EQ(splice(pipe.read_end.get(), nullptr, file->fd(), nullptr, room, 0), bytes.size());
    }
    written += bytes;
    const bool finishes = random() % 2 == 0;
    if (finishes) {
      ASSERT_EQ(file->FinishSplice(), bytes.size());
    }
    if (!finishes || random() % 2 == 0) file = AfterKill(*file).value();
    ExpectRingEndsAs(file->ring(), written);
  }
}

TEST(PipeFile, APositionThatNoSpliceCouldReachIsDamage) {
  const std::unique_ptr<SessionFile> file = FileWithPipes();
  for (int i = 0; i < 2; ++i) {
    lseek(file->fd(), static_cast<off_t>(file->BeginSplice(60, false)), SEEK_CUR);
    file->FinishSplice();
  }
  lseek(file->fd(), static_cast<off_t>(file->BeginSplice(10, false) + 1), SEEK_CUR);
  EXPECT_EQ(AfterKill(*file).status().message(), "its file is damaged");
}

TEST(PipeInput, WritesGoOnPastTheMostThatOneStepTakes) {
  FakeHost host;
  Pipes pipes(host.shares.Of(kAliceUid), FileWithPipes(), host.store, {});
  const std::vector<UniqueFd> commands_ends = pipes.Open().value();
  host.loop.Run();
  // The empty ones wait behind the first, and then need no write(2) whose end would stir the queue.
  std::vector<wire::Write> writes(200);
  writes.front().set_data("x");
  size_t answered = 0;
  std::vector<std::unique_ptr<Subscription>> queued;
  queued.reserve(writes.size());
  for (const wire::Write& write : writes) {
    queued.push_back(pipes.input().Push(write, [&](const auto&) { ++answered; }));
  }
  host.loop.Run();
  EXPECT_EQ(answered, writes.size());
}

}  // namespace
}  // namespace ptyd::test
