#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "proto/ptyd.pb.h"

namespace ptyd {

// What has happened to one user since this daemon started, for the `metrics` request.
struct Tally {
  struct Profile {
    uint64_t spawns = 0;
    std::array<uint64_t, wire::Outcome::Result_ARRAYSIZE> results{};
  };

  // A denial's profile is the client's own word, so it gets no entry in `profiles`.
  void Count(const wire::Record& record) {
    const wire::Session& session = record.session();
    if (record.kind() == wire::Record::DENIAL) ++denials;
    if (record.kind() == wire::Record::SPAWN) ++profiles[session.profile()].spawns;
    if (record.kind() == wire::Record::END)
      ++profiles[session.profile()].results.at(session.outcome().result());
  }

  void Count(const wire::Gap& gap) {
    ++gaps;
    gap_bytes += gap.to() - gap.from();
  }

  std::map<std::string, Profile> profiles;
  uint64_t denials = 0;
  uint64_t rate_refusals = 0;
  uint64_t gaps = 0;
  uint64_t gap_bytes = 0;
};

}  // namespace ptyd
