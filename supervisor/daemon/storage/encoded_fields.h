// Protobuf fields that are handled in their encoded form.
//
// A command line can have 260,000 arguments. As a message's repeated field it takes ten times its
// size, and some 20 ms to copy and free. So the daemon keeps it encoded, and adds it to a reply
// after the rest: two encoded messages, joined, are their merger.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "proto/ptyd.pb.h"

namespace ptyd {

struct EncodedField {
  int number = 0;
  // Empty for an integer.
  std::string_view bytes;
};

// Removes the first field from `message`. Gives nothing at the end, and for a field that is damaged
// or is neither a variable-length integer nor bytes.
std::optional<EncodedField> TakeField(std::string_view& message);

// `bytes` is a string or an encoded message.
void AppendField(int number, std::string_view bytes, std::string& message);
// What comes before `size` such bytes.
void AppendFieldHead(int number, size_t size, std::string& message);

// As a wire::Session with nothing but its `argv`.
std::string EncodeArgv(const google::protobuf::RepeatedPtrField<std::string>& argv);

}  // namespace ptyd
