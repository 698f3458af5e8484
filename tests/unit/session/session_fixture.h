#pragma once

#include <gtest/gtest.h>

#include <string>

#include "proto/errors.h"
#include "tests/unit/session/fake_host.h"

namespace ptyd::test {

// "OK", or as in "LIMIT_REACHED: the message".
inline std::string Verdict(const absl::Status& status) {
  if (status.ok()) return "OK";
  return wire::Error::Reason_Name(ReasonOf(status)) + ": " + std::string(status.message());
}

class SessionFixture : public testing::Test {
 protected:
  Session& Start(const std::string& name, uid_t uid = kAliceUid, const std::string& owner = "") {
    return *host_.Run(SpawnNamed(name), uid, owner).value();
  }

  Session& StartLeased(const std::string& name, uint32_t grace_ms, bool lossless = false) {
    wire::Spawn spawn = SpawnNamed(name);
    spawn.mutable_lease()->set_token("token");
    spawn.mutable_lease()->set_grace_ms(grace_ms);
    spawn.mutable_lease()->set_lossless(lossless);
    return *host_.Run(spawn).value();
  }

  Session& Named(const std::string& name) const {
    return *host_.core->registry.Find({kAliceUid}, name).value();
  }

  // Of the sessions that are kept, oldest first, run together.
  std::string Names() const {
    std::string names;
    for (const Session* session : host_.sessions()) names += session->spec().name();
    return names;
  }

  FakeHost host_;
};

// What a reader gets from the start on. A gap is "<from-to>", with "?" if its size is unknown.
inline std::string Transcript(const Ring& ring) {
  std::string text;
  for (uint64_t cursor = 0;;) {
    const Ring::Piece piece = ring.ReadAt(cursor, kMaxChunkBytes, /*is_final=*/true);
    if (piece.gap) {
      text += "<" + std::to_string(piece.gap->from()) + "-" + std::to_string(piece.gap->to()) +
              (piece.gap->unknown_size() ? "?>" : ">");
    }
    if (piece.data.empty()) return text;
    text += piece.data;
    cursor = piece.cursor + piece.data.size();
  }
}

}  // namespace ptyd::test
