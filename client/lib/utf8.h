#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ptyd::client {

struct Character {
  char32_t code_point = 0;
  size_t bytes = 0;
};

// The character that `text` starts with, if it is valid UTF-8. `text` must not be empty.
std::optional<Character> FirstCharacter(std::string_view text);

bool IsUtf8(std::string_view text);

}  // namespace ptyd::client
