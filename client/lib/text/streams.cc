#include <algorithm>
#include <string>
#include <string_view>

#include "ptyd/requests.h"

namespace ptyd {

bool Includes(Streams streams, bool standard_error) {
  return streams != (standard_error ? Streams::kStandardOutput : Streams::kStandardError);
}

std::string BytesOf(const Chunk& chunk, Streams streams, uint64_t end) {
  std::string_view rest = chunk.data;
  rest = rest.substr(0, std::max(end, chunk.cursor) - chunk.cursor);
  if (chunk.parts.empty()) return std::string(Includes(streams, false) ? rest : "");
  std::string bytes;
  bool standard_error = false;
  for (const uint32_t size : chunk.parts) {
    const std::string_view part = rest.substr(0, size);
    if (Includes(streams, standard_error)) bytes += part;
    rest.remove_prefix(part.size());
    standard_error = !standard_error;
  }
  return bytes;
}

}  // namespace ptyd
