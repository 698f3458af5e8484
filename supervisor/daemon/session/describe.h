#pragma once

#include <cstddef>
#include <cstdint>

#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {

// Events and records cut a long command line short. For the whole of it, append the session's
// `encoded_argv` to the encoded description.
enum class Detail : uint8_t { kBrief, kWithoutArgv };

// A session as clients see it, without what has to be sampled: activity and live usage.
wire::Session Describe(const Session& session, Detail detail);

inline bool IsRecorded(const stored::Spec& spec) {
  return spec.recording_bytes() > 0 || spec.recording_requested();
}

void CopyBriefArgv(const google::protobuf::RepeatedPtrField<std::string>& argv, wire::Session& out);

wire::Record SessionRecord(wire::Record::Kind kind, const Session& session);
wire::Record DenialRecord(uid_t uid, const std::string& owner, const absl::Status& cause);

}  // namespace ptyd
