#pragma once

#include <string_view>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "ptyd/requests.h"
#include "ptyd/session.h"
#include "ptyd/stream.h"

// Between the protocol's messages and the library's plain structs.
namespace ptyd::client {

TerminalSize Decode(const wire::Size& size);
Gap Decode(const wire::Gap& gap);
Activity Decode(const wire::Activity& activity);
SessionInfo Decode(const wire::Session& session);
Chunk Decode(wire::Chunk&& chunk);
Explanation Decode(const wire::Explanation& explanation);
HistoryRecord Decode(const wire::Record& record);
RecordingPage Decode(const wire::Recording& recording);
RecordingInfo Decode(const wire::RecordingInfo& recording);
wire::ListRecordings Encode(const RecordingFilter& filter);
ServerInfo Decode(const wire::Welcome& welcome, const wire::Health& health);
// `data` is what was written.
Written Decode(const wire::Written& written, std::string_view data);

wire::Size Encode(TerminalSize size, PixelSize pixels);
wire::Lease Encode(const Lease& lease);
wire::Update Encode(const UpdateOptions& options);
wire::Watch Encode(const WatchOptions& options);
wire::Write Encode(const WriteOptions& options);
absl::StatusOr<wire::Spawn> Encode(const SpawnOptions& options, const Surroundings& inherited);

}  // namespace ptyd::client
