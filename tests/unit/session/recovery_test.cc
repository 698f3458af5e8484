#include "supervisor/daemon/session/recovery.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <fstream>
#include <sstream>

#include "base/io.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/storage/stored_names.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

class RecoveryTest : public SessionFixture {
 protected:
  UniqueFd& FileOf(const Session& session) {
    return host_.store.fds.at(FileName(session.id(), kAliceUid));
  }

  void Overwrite(const Session& session, size_t offset, uint64_t value) {
    ASSERT_EQ(pwrite(FileOf(session).get(), &value, sizeof(value), static_cast<off_t>(offset)), 8);
  }

  void Replace(const stored::Spec& spec, const stored::Status& status) {
    const auto file = SessionFile::Create(spec, status, kKiB).value();
    ASSERT_TRUE(host_.store.Keep(FileName(spec.id(), kAliceUid), file->fd()).ok());
  }

  static UniqueFd MemfdWith(std::string_view content) {
    UniqueFd fd(memfd_create("test", MFD_CLOEXEC));
    EXPECT_TRUE(WriteAll(fd.get(), content).ok());
    return fd;
  }

  std::string Descriptions() const {
    std::string all;
    for (const Session* session : host_.sessions()) {
      all += Describe(*session, Detail::kBrief).SerializeAsString();
    }
    return all;
  }

  // Restarts, expects only `id` to be lost, and removes it.
  void ExpectLost(const std::string& id) {
    // The second time shows that the verdict is itself stored.
    for (int restarts = 0; restarts < 2; ++restarts) {
      host_.Restart();
      ASSERT_TRUE(Named(id).exited());
      EXPECT_EQ(Named(id).status().outcome().result(), wire::Outcome::LOST);
      EXPECT_EQ(Transcript(Named(id).ring()), "<0-0?>");
    }
    Named(id).Remove({});
    host_.loop.Run();
    EXPECT_FALSE(Named("bystander").exited());
    EXPECT_EQ(host_.backend.units().size(), 1);
    EXPECT_EQ(host_.store.fds.size(), 2);
  }
};

TEST_F(RecoveryTest, SessionsComeBackAsTheyWereAndGoOn) {
  host_.Print(Start("a"), "one ");
  host_.Print(Start("b"), "last words");
  host_.End(Named("b"), wire::Outcome::TIMEOUT);
  EXPECT_EQ(host_.backend.units().size(), 1);
  EXPECT_EQ(host_.store.fds.size(), 3);
  const std::string before = Descriptions();
  host_.Restart();
  EXPECT_EQ(Descriptions(), before);
  host_.Print(Named("a"), "two");
  EXPECT_EQ(Transcript(Named("a").ring()), "one two");
  EXPECT_EQ(Transcript(Named("b").ring()), "last words");
  Start("c");
  EXPECT_EQ(Names(), "abc");
}

TEST_F(RecoveryTest, TheLargestStatusThatAClientCanCauseIsKept) {
  wire::Spawn spawn = SpawnNamed("a");
  spawn.mutable_title()->assign(kMaxTitleBytes, 't');
  for (size_t i = 0; i < kMaxAnnotations; ++i) {
    wire::Annotation& annotation = *spawn.add_annotations();
    annotation.mutable_key()->assign(kMaxNameBytes, static_cast<char>('a' + i));
    annotation.mutable_value()->assign(kMaxAnnotationBytes, 'v');
  }
  // Field 15, which a later client might know, with 16,383 bytes.
  ASSERT_TRUE(spawn.mutable_lease()->ParseFromString("\x7a\xff\x7f" + std::string(16'383, 'x')));
  spawn.mutable_lease()->mutable_token()->assign(kMaxTokenBytes, 'k');
  spawn.mutable_lease()->set_grace_ms(1000);
  Session& session = *host_.Run(spawn).value();
  wire::Update rename;
  rename.mutable_name()->assign(kMaxNameBytes, 'n');
  ASSERT_TRUE(session.Update(rename).ok());
  wire::ShellCommand command;
  command.set_id(1);
  command.mutable_text()->assign(kMaxKeptCommandBytes, 'c');
  command.mutable_description()->assign(kMaxDescriptionBytes, 'd');
  command.mutable_key()->assign(kMaxTokenBytes, 'k');
  session.shell_commands().Begin(command, kAliceUid);
  session.NoteRecordingError(absl::DataLossError(std::string(kMaxPathBytes, 'e')));
  host_.End(session);
  const std::string before = Descriptions();
  host_.Restart();
  EXPECT_TRUE(Descriptions() == before);
}

TEST_F(RecoveryTest, AReadThatWasCutIsABreak) {
  host_.Print(Start("a"), "one");
  Overwrite(Named("a"), offsetof(SessionHeader, reading), 1);
  host_.Restart();
  host_.Print(Named("a"), "two");
  EXPECT_EQ(Transcript(Named("a").ring()), "one<3-3?>two");
}

TEST_F(RecoveryTest, AStatusThatWasHalfWrittenIsNotUsed) {
  const Session& session = Start("a");
  const std::string before = Descriptions();
  uint64_t current = 0;
  const size_t status = offsetof(SessionHeader, status);
  ASSERT_EQ(pread(FileOf(session).get(), &current, sizeof(current), status), 8);
  const size_t slot_bytes = (sizeof(SessionHeader::status) - sizeof(current)) / 2;
  const size_t other_slot = status + sizeof(current) + (1 - current) * slot_bytes;
  Overwrite(session, other_slot + sizeof(uint64_t), UINT64_MAX);
  host_.Restart();
  EXPECT_EQ(Descriptions(), before);
}

TEST_F(RecoveryTest, ASessionWhoseFileIsDamagedIsLostAndItsUnitIsReleased) {
  Start("bystander");
  using H = SessionHeader;
  for (const size_t offset :
       {offsetof(H, magic), offsetof(H, version), offsetof(H, spec_bytes), offsetof(H, ring_bytes),
        offsetof(H, acknowledged), offsetof(H, ring), sizeof(H)}) {
    SCOPED_TRACE(offset);
    const std::string id = Start("a").id();
    Overwrite(Named(id), offset, UINT64_MAX);
    ExpectLost(id);
  }
}

TEST_F(RecoveryTest, SoIsOneWhoseFileIsShortOrAnothersOrNoFile) {
  const Session& bystander = Start("bystander");
  std::array<UniqueFd, 3> replacements = {
      MemfdWith("ptydsess"), UniqueFd(fcntl(FileOf(bystander).get(), F_DUPFD_CLOEXEC, 0)),
      MakePipe().value().read_end};
  for (UniqueFd& replacement : replacements) {
    const std::string id = Start("a").id();
    FileOf(Named(id)) = std::move(replacement);
    ExpectLost(id);
  }
}

TEST_F(RecoveryTest, SoIsOneThatEndedAtAnImpossibleTime) {
  Start("bystander");
  const Session& session = Start("a");
  host_.End(session);
  stored::Status status = session.status();
  status.set_exited_at_monotonic_us(INT64_MAX);
  Replace(session.spec(), status);
  ExpectLost(std::string(session.id()));
}

TEST_F(RecoveryTest, AWrongSequenceNumberCostsNoSession) {
  const uint64_t taken = Start("a").spec().sequence();
  for (const uint64_t sequence : {taken, UINT64_MAX}) {
    const Session& session = Start("");
    stored::Spec spec = session.spec();
    spec.set_sequence(sequence);
    Replace(spec, session.status());
  }
  host_.Restart();
  Start("b");
  Start("c");
  EXPECT_EQ(host_.sessions().size(), 5);
  EXPECT_EQ(host_.backend.units().size(), 5);
  EXPECT_EQ(Names(), "abc");
}

TEST_F(RecoveryTest, AUnitThatIsGoneIsLostButItsOutputIsNot) {
  host_.Print(Start("a"), "one");
  host_.backend.units().clear();
  host_.Restart();
  ASSERT_TRUE(Named("a").exited());
  EXPECT_EQ(Named("a").status().outcome().result(), wire::Outcome::LOST);
  EXPECT_EQ(Transcript(Named("a").ring()), "one");
}

TEST_F(RecoveryTest, ASessionWithoutItsTerminalIsStopped) {
  host_.store.Forget(MasterName(Start("a").id()));
  host_.Restart();
  EXPECT_TRUE(host_.CommandOf(Named("a")).told_to_stop);
  EXPECT_EQ(Transcript(Named("a").ring()), "<0-0?>");
}

TEST_F(RecoveryTest, AStopIsSentAgain) {
  Start("a").Stop({});
  host_.CommandOf(Named("a")).told_to_stop = false;
  host_.Restart();
  EXPECT_TRUE(host_.CommandOf(Named("a")).told_to_stop);
}

TEST_F(RecoveryTest, AStartGoesOnIfItsUnitExistsAndElseLeavesNothing) {
  ASSERT_TRUE(host_.Spawn(SpawnNamed("a")).ok());
  host_.backend.units().erase(host_.Spawn(SpawnNamed("b")).value()->spec().unit_name());
  host_.store.fds["nobodys"] = MemfdWith("");
  host_.Restart();
  EXPECT_EQ(Names(), "a");
  EXPECT_EQ(Named("a").status().state(), wire::STATE_RUNNING);
  EXPECT_EQ(host_.store.fds.size(), 2);
}

// Each line is an offset and the bytes from there on, in hex. Zeros are left out.
std::string ReadHexDump(const std::string& path) {
  std::ifstream file(path);
  std::string bytes;
  for (std::string line; std::getline(file, line);) {
    std::istringstream numbers(line);
    size_t offset = 0;
    if (!(numbers >> std::hex >> offset)) continue;
    bytes.resize(offset);
    for (int byte = 0; numbers >> byte;) bytes += static_cast<char>(byte);
  }
  return bytes;
}

// An upgrade hands such files to the new daemon. Add one for each version, and never change one.
TEST_F(RecoveryTest, AFileOfVersion1StillOpens) {
  host_.store.fds["3fa85f64-3e8"] = MemfdWith(ReadHexDump(PTYD_FIXTURES "/session-v1.hex"));
  host_.Restart();
  Session& session = Named("pty_3fa85f64");
  const wire::Session shown = Describe(session, Detail::kBrief);
  EXPECT_EQ(shown.unit_name(), "ptyd-3fa85f6457174562b3fc2c963f66afa6.service");
  EXPECT_EQ(shown.owner() + " " + shown.name() + " " + shown.title(), "agent build The build");
  EXPECT_EQ(shown.argv(0) + " " + shown.argv(1) + " " + shown.cwd(), "make all /src");
  EXPECT_EQ(shown.outcome().result(), wire::Outcome::EXIT_CODE);
  EXPECT_EQ(shown.outcome().exec_main_status(), 2);
  EXPECT_EQ(shown.size().cols(), 80);
  EXPECT_EQ(shown.newlines(), 4);
  EXPECT_EQ(Transcript(session.ring()), "<0-3>\ntwo\n<8-8?>three\nfour\n");
  EXPECT_EQ(session.checkpoint(), "modes");

  // The session has ended, so this can succeed only as a repeat.
  wire::Write repeat;
  repeat.set_writer(7);
  repeat.set_data("yes\n");
  std::string verdict;
  const auto place =
      session.input().Push(repeat, [&](auto said) { verdict = Verdict(said.status()); });
  EXPECT_EQ(verdict, "OK");
}

TEST_F(RecoveryTest, AFileOfVersion2StillOpens) {
  UniqueFd file = MemfdWith(ReadHexDump(PTYD_FIXTURES "/session-v2.hex"));
  lseek(file.get(), 342910, SEEK_SET);
  host_.store.fds["c14cab2a-3e8"] = std::move(file);
  host_.Restart();
  const Session& session = Named("both");
  const wire::Session shown = Describe(session, Detail::kBrief);
  EXPECT_TRUE(shown.pipes() && shown.input_ended());
  EXPECT_EQ(Transcript(session.ring()), "out\nerr\n");
  EXPECT_EQ(session.ring().ReadOneStreamAt(0, 8).data, "out\n");
  EXPECT_TRUE(session.ring().ReadOneStreamAt(4, 8).standard_error);
}

TEST(StoredNames, HaveOneSpelling) {
  EXPECT_EQ(SessionIdFor("3fa85f6457174562b3fc2c963f66afa6"), "pty_3fa85f64");
  EXPECT_EQ(MasterName("pty_3fa85f64"), "3fa85f64");
  EXPECT_EQ(FileName("pty_3fa85f64", 1000), "3fa85f64-3e8");
  for (const uid_t uid : {0U, 1000U, UINT32_MAX}) {
    const ParsedFileName parsed = ParseFileName(FileName("pty_3fa85f64", uid)).value();
    EXPECT_EQ(parsed.id, "pty_3fa85f64");
    EXPECT_EQ(parsed.uid, uid);
  }
  for (const char* name : {"", "3fa85f64", "3fa85f64-", "3fa85f64-03e8", "3fa85f64-3E8",
                           "3fa85f64_3e8", "3FA85F64-3e8", "3fa85f64-100000000", "ptyd.socket"}) {
    EXPECT_FALSE(ParseFileName(name).has_value()) << name;
  }
}

}  // namespace
}  // namespace ptyd::test
