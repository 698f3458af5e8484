#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/session/registry.h"

namespace ptyd {

// Which recordings a request is about.
struct RecordingQuery {
  // What lies outside it does not exist.
  Scope scope;
  // A session's unit name, or whatever the client gave for one that is no longer kept.
  std::string key;
  // Where several users have used a name, it means this one's session.
  uid_t caller = 0;
};

// The transcripts on disk, which outlive their sessions. Each call is charged to `payer`, sees all
// that the session had printed by then, and calls `done` exactly once, on the loop's thread.
class Recordings {
 public:
  template <typename Result>
  using Done = std::function<void(absl::StatusOr<Result>)>;

  virtual ~Recordings() = default;

  virtual void Export(Share& payer, const RecordingQuery& query, uint64_t offset,
                      Done<wire::Recording> done) = 0;
  // `read` has its `max_bytes` set.
  virtual void Read(Share& payer, const RecordingQuery& query, const wire::Read& read,
                    Done<wire::Chunk> done) = 0;
  // With no key, all in the scope.
  virtual void List(Share& payer, const RecordingQuery& query, const wire::ListRecordings& filter,
                    Done<wire::RecordingList> done) = 0;
  virtual void Delete(Share& payer, const RecordingQuery& query, Done<wire::Empty> done) = 0;
};

}  // namespace ptyd
