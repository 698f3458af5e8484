#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

// Turns the messages between the daemon and its helpers into bytes, and back. Protobuf would cost
// a helper more memory and start-up time than all else that it does.
//
// A message is a plain struct that lists its members. Leaving one out does not compile.
//
//   struct Resize {
//     uint16_t cols = 0;
//     uint16_t rows = 0;
//
//     static auto Fields(auto& m) { return std::tie(m.cols, m.rows); }
//   };
//
// Every value is written as a 32-bit length and its content, in the machine's byte order:
//
//   integer, enum, bool     64 bits
//   std::string             text, which may hold no NUL
//   std::string_view        any bytes; once decoded, it points into the input
//   vector, map, optional   a value for each element
//   struct                  a value for each field
//   variant                 the index of the alternative, and its value
//
// An upgrade lets one version's daemon meet the next one's helpers, so ADD FIELDS AND ALTERNATIVES
// ONLY AT THE END. A field that an older writer did not know keeps its default. One that the reader
// does not know is an error, because it could be a protection. So a helper tells the daemon
// something new in a new message, and only when it has been asked.
namespace ptyd::ipc {
namespace internal {

using Length = uint32_t;

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename T>
concept Struct = std::is_empty_v<T> || requires(T& message) {
  T::Fields(message);
};

template <typename T, typename... Listed>
constexpr bool HasUnlistedMember(const std::tuple<Listed...>*) {
  return requires(Listed... listed) { T{listed..., {}}; };
}

template <Struct T>
auto FieldsOf(T& message) {
  if constexpr (std::is_empty_v<T>) {
    return std::tuple<>();
  } else {
    using Listed = decltype(T::Fields(message));
    static_assert(!HasUnlistedMember<T>(static_cast<const Listed*>(nullptr)),
                  "Fields() must list every member");
    return T::Fields(message);
  }
}

}  // namespace internal

// Encodes into a fixed buffer, without the heap. Bytes that end the message are not copied: the
// result is the first head_size() bytes of the buffer, followed by tail().
class Encoder {
 public:
  explicit Encoder(std::span<char> buffer) : buffer_(buffer) {}

  template <typename T>
  void Put(const T& value) {
    Append(std::exchange(tail_, {}));
    const size_t length_at = head_size_;
    head_size_ += sizeof(internal::Length);
    const size_t content_at = head_size_;
    PutContent(value);
    const auto length = static_cast<internal::Length>(head_size_ + tail_.size() - content_at);
    WriteAt(length_at, BytesOf(length));
  }

  // As with snprintf, more than the buffer's size means that the message did not fit.
  size_t head_size() const { return head_size_; }
  std::string_view tail() const { return tail_; }

 private:
  static std::string_view BytesOf(const auto& number) {
    return {reinterpret_cast<const char*>(&number), sizeof(number)};
  }
  void WriteAt(size_t at, std::string_view bytes) {
    if (!bytes.empty() && at + bytes.size() <= buffer_.size())
      bytes.copy(buffer_.data() + at, bytes.size());
  }
  void Append(std::string_view bytes) {
    WriteAt(head_size_, bytes);
    head_size_ += bytes.size();
  }

  void PutContent(internal::Number auto number) { Append(BytesOf(static_cast<uint64_t>(number))); }
  void PutContent(std::string_view bytes) { tail_ = bytes; }

  template <typename T>
  void PutContent(const std::optional<T>& optional) {
    if (optional) Put(*optional);
  }

  template <typename T>
  void PutContent(const std::vector<T>& elements) {
    for (const T& element : elements) Put(element);
  }

  template <typename Key, typename Value>
  void PutContent(const std::map<Key, Value>& entries) {
    for (const auto& [key, value] : entries) {
      Put(key);
      Put(value);
    }
  }

  template <typename... Alternatives>
  void PutContent(const std::variant<Alternatives...>& variant) {
    Put(variant.index());
    std::visit([this](const auto& alternative) { this->Put(alternative); }, variant);
  }

  template <internal::Struct T>
  void PutContent(const T& message) {
    std::apply([&](const auto&... fields) { (this->Put(fields), ...); },
               internal::FieldsOf(message));
  }

  std::span<char> buffer_;
  size_t head_size_ = 0;
  std::string_view tail_;
};

// Takes values from the front of some bytes, which may be hostile. What it builds is proportional
// to their size.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  // False if the bytes do not start with exactly one of its type.
  template <typename T>
  bool Take(T& value) {
    internal::Length length = 0;
    if (!TakeRaw(length) || length > rest_.size()) return false;
    Decoder content(rest_.substr(0, length));
    rest_.remove_prefix(length);
    return content.TakeContent(value) && content.done();
  }

  bool done() const { return rest_.empty(); }

 private:
  bool TakeRaw(auto& number) {
    if (rest_.size() < sizeof(number)) return false;
    std::memcpy(&number, rest_.data(), sizeof(number));
    rest_.remove_prefix(sizeof(number));
    return true;
  }

  template <internal::Number T>
  bool TakeContent(T& number) {
    uint64_t wide = 0;
    if (!TakeRaw(wide)) return false;
    number = static_cast<T>(wide);
    return static_cast<uint64_t>(number) == wide;
  }

  bool TakeContent(std::string_view& bytes) {
    bytes = std::exchange(rest_, {});
    return true;
  }

  bool TakeContent(std::string& text) {
    text = std::exchange(rest_, {});
    return text.find('\0') == std::string::npos;
  }

  template <typename T>
  bool TakeContent(std::optional<T>& optional) {
    optional.reset();
    return done() || Take(optional.emplace(T{}));
  }

  template <typename T>
  bool TakeContent(std::vector<T>& elements) {
    elements.clear();
    while (!done()) {
      if (!Take(elements.emplace_back())) return false;
    }
    return true;
  }

  template <typename Key, typename Value>
  bool TakeContent(std::map<Key, Value>& entries) {
    entries.clear();
    while (!done()) {
      Key key{};
      Value value{};
      if (!Take(key) || !Take(value) || !entries.emplace(key, std::move(value)).second)
        return false;
    }
    return true;
  }

  template <typename... Alternatives>
  bool TakeContent(std::variant<Alternatives...>& variant) {
    size_t index = 0;
    size_t candidate = 0;
    return Take(index) &&
           ((candidate++ == index && Take(variant.template emplace<Alternatives>())) || ...);
  }

  template <internal::Struct T>
  bool TakeContent(T& message) {
    return std::apply([&](auto&... fields) { return ((done() || this->Take(fields)) && ...); },
                      internal::FieldsOf(message));
  }

  std::string_view rest_;
};

template <typename T>
std::string Encode(const T& message) {
  Encoder measurer({});
  measurer.Put(message);
  std::string bytes(measurer.head_size(), '\0');
  Encoder encoder(bytes);
  encoder.Put(message);
  bytes += encoder.tail();
  return bytes;
}

// Unset unless `bytes` are one whole T and nothing more.
template <typename T>
std::optional<T> Decode(std::string_view bytes) {
  T message{};
  Decoder decoder(bytes);
  if (!decoder.Take(message) || !decoder.done()) return std::nullopt;
  return message;
}

}  // namespace ptyd::ipc
