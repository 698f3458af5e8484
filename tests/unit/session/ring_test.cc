#include "supervisor/daemon/storage/ring.h"

#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

struct OwnedRing {
  explicit OwnedRing(size_t capacity) : storage(capacity, '\0') {}

  Ring::State state{};
  std::string storage;
  Ring ring{state, storage};
};

TEST(Ring, KeepsTheNewestBytesAndNamesWhatIsGone) {
  OwnedRing owned(4);
  EXPECT_EQ(Transcript(owned.ring), "");
  owned.ring.Append("a\nc");
  EXPECT_EQ(Transcript(owned.ring), "a\nc");
  owned.ring.Append("d\nf");
  EXPECT_EQ(Transcript(owned.ring), "<0-2>cd\nf");
  EXPECT_EQ(owned.ring.NewlinesBefore(2), 1);
}

TEST(Ring, TellsOfABreakOnce) {
  OwnedRing owned(8);
  owned.ring.Append("ab");
  owned.ring.MarkBreak();
  owned.ring.MarkBreak();
  EXPECT_FALSE(owned.ring.ReadAt(2, 8).gap.has_value());
  EXPECT_EQ(Transcript(owned.ring), "ab<2-2?>");
  owned.ring.Append("cd");
  EXPECT_EQ(Transcript(owned.ring), "ab<2-2?>cd");
}

// A reader of any pace, beside all that was ever appended.
struct RingReader {
  void Read(const Ring& ring, size_t max_bytes) {
    const Ring::Piece piece = ring.ReadAt(cursor, max_bytes);
    RC_ASSERT(piece.cursor == std::max(cursor, ring.start()));
    RC_ASSERT(piece.data.size() <= max_bytes);
    RC_ASSERT(piece.data.empty() == (piece.cursor == ring.end()));
    RC_ASSERT(std::string(piece.data) == all.substr(piece.cursor, piece.data.size()));
    const std::string before = all.substr(0, piece.cursor);
    RC_ASSERT(ring.NewlinesBefore(piece.cursor) == size_t(std::ranges::count(before, '\n')));

    const uint64_t next = piece.cursor + piece.data.size();
    const bool crosses_break = breaks.lower_bound(cursor) != breaks.lower_bound(next);
    RC_ASSERT(piece.gap.has_value() == (crosses_break || piece.cursor > cursor));
    RC_ASSERT(breaks.lower_bound(piece.cursor + 1) ==
              breaks.lower_bound(std::max(next, piece.cursor + 1)));
    if (piece.gap) RC_ASSERT(piece.gap->from() == cursor && piece.gap->to() == piece.cursor);
    cursor = next;
  }

  std::string all;
  std::set<uint64_t> breaks;
  uint64_t cursor = 0;
};

size_t AnyNumber(size_t least, size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

TEST(Ring, AReaderGetsEachByteOnceOrIsToldOfTheGap) {
  setenv("RC_PARAMS", "seed=20260101 max_success=200", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([] {
    // A large one comes to hold more breaks than it can remember.
    OwnedRing owned(*rc::gen::element<size_t>(1, 5, 16, 1000));
    const size_t max_read = AnyNumber(1, 8);
    RingReader reader;
    for (size_t steps = AnyNumber(1, 250); steps > 0; --steps) {
      std::string bytes(AnyNumber(0, std::min<size_t>(owned.ring.capacity(), 7)), '\0');
      for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = "abcde\nfghij"[(reader.all.size() + i) % 11];
      owned.ring.Append(bytes);
      reader.all += bytes;
      const size_t choice = AnyNumber(0, 3);
      if (choice % 2 == 0) {
        owned.ring.MarkBreak();
        reader.breaks.insert(reader.all.size());
      }
      if (choice < 2) reader.Read(owned.ring, max_read);
      RC_ASSERT(owned.ring.IsConsistent() && owned.ring.end() == reader.all.size());
      const size_t kept = owned.ring.end() - owned.ring.start();
      RC_ASSERT(kept == std::min(reader.all.size(), owned.ring.capacity()) ||
                reader.breaks.size() > Ring::kMaxBreaks);
    }
    while (reader.cursor < reader.all.size()) reader.Read(owned.ring, max_read);
  }));
}

}  // namespace
}  // namespace ptyd::test
