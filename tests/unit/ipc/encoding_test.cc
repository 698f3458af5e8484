#include "supervisor/ipc/encoding.h"

#include <gtest/gtest.h>

#include <array>

namespace ptyd::ipc {
namespace {

struct Older {
  int number = 0;

  static auto Fields(auto& m) { return std::tie(m.number); }
};

struct Newer {
  int number = 0;
  bool protect = true;

  static auto Fields(auto& m) { return std::tie(m.number, m.protect); }
};

struct Forgetful {
  int listed = 0;
  std::optional<int> forgotten;
};

struct Nothing {};

static_assert(internal::HasUnlistedMember<Forgetful>(static_cast<std::tuple<int&>*>(nullptr)));

TEST(Encoding, TheBytesStayAsTheyAreSinceOtherVersionsReadThem) {
  constexpr char kBytes[] =
      "\x28\0\0\0"
      "\x08\0\0\0\x01\0\0\0\0\0\0\0"
      "\x18\0\0\0"
      "\x08\0\0\0\xfe\xff\xff\xff\xff\xff\xff\xff"
      "\x08\0\0\0\x01\0\0\0\0\0\0\0";
  EXPECT_EQ(Encode(std::variant<Nothing, Newer>(Newer{-2, true})),
            std::string(kBytes, sizeof kBytes - 1));
}

TEST(Encoding, AFieldThatTheWriterLackedKeepsItsDefault) {
  const Newer message = Decode<Newer>(Encode(Older{7})).value();
  EXPECT_EQ(message.number, 7);
  EXPECT_TRUE(message.protect);
}

TEST(Encoding, AnUnknownFieldOrMessageIsRefused) {
  EXPECT_FALSE(Decode<Older>(Encode(Newer{})));
  EXPECT_FALSE(Decode<Nothing>(Encode(Older{})));
  EXPECT_FALSE(Decode<std::variant<Older>>(Encode(std::variant<Older, Nothing>(Nothing{}))));
}

TEST(Encoding, ANumberMustFitItsField) {
  EXPECT_EQ(Decode<uint16_t>(Encode(65535)), 65535);
  EXPECT_FALSE(Decode<uint16_t>(Encode(65536)));
  EXPECT_FALSE(Decode<uint32_t>(Encode(-1)));
  EXPECT_FALSE(Decode<bool>(Encode(2)));
}

TEST(Encoding, BytesMayHoldANulAndTextMayNot) {
  const std::string_view bytes("a\0b", 3);
  const std::string encoded = Encode(bytes);
  EXPECT_EQ(Decode<std::string_view>(encoded), bytes);
  EXPECT_FALSE(Decode<std::string>(encoded));
}

TEST(Encoding, NothingMayFollowAMessage) { EXPECT_FALSE(Decode<int>(Encode(1) + Encode(2))); }

TEST(Encoding, TheLastBytesAreNotCopied) {
  const std::vector<std::string> texts = {"first", std::string(1000, 'x')};
  std::array<char, 32> buffer{};
  Encoder encoder(buffer);
  encoder.Put(texts);
  ASSERT_LE(encoder.head_size(), buffer.size());
  EXPECT_EQ(static_cast<const void*>(encoder.tail().data()), texts.back().data());
  EXPECT_EQ(std::string(buffer.data(), encoder.head_size()).append(encoder.tail()), Encode(texts));
}

}  // namespace
}  // namespace ptyd::ipc
