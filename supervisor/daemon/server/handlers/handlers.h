#pragma once

#include <memory>

#include "supervisor/daemon/server/call.h"
#include "supervisor/daemon/server/services.h"

namespace ptyd {

// A set of ForeignActions. Over one's own sessions one has them all.
class Rights {
 public:
  static Rights All() { return Rights(~0U); }
  static Rights None() { return Rights(0); }

  Rights With(ForeignAction action) const { return Rights(bits_ | Bit(action)); }
  bool Has(ForeignAction action) const { return (bits_ & Bit(action)) != 0; }

 private:
  explicit Rights(unsigned bits) : bits_(bits) {}
  static unsigned Bit(ForeignAction action) { return 1U << static_cast<unsigned>(action); }

  unsigned bits_;
};

// A request that has passed the table in requests.cc. Its handler sees to it that the call ends.
struct RequestContext {
  const std::shared_ptr<Call>& call;
  const wire::Request& request;
  Services& services;
  // The sessions that the caller may see for this request.
  const Scope& scope;
  // What the caller was found to have the right to do. A handler does nothing else.
  Rights rights;
  // For a request on one session. Not to be kept past the handler, except by an observer.
  Session* session = nullptr;
};

// connection.cc
void HandleHello(const RequestContext& context);
void HandleCheck(const RequestContext& context);
void HandleAck(const RequestContext& context);
void HandleCancel(const RequestContext& context);
void HandleHoldLease(const RequestContext& context);
// As in Reply.clock_ms.
uint64_t ClockMillis(const Call& call);

// queries.cc
void HandleExplain(const RequestContext& context);
void HandleList(const RequestContext& context);
void HandleStatus(const RequestContext& context);
void HandleScreen(const RequestContext& context);
void HandleHistory(const RequestContext& context);

// recordings.cc
void HandleRead(const RequestContext& context);
void HandleExport(const RequestContext& context);
void HandleListRecordings(const RequestContext& context);
void HandleDeleteRecording(const RequestContext& context);

// control.cc
void HandleSpawn(const RequestContext& context);
void HandleWrite(const RequestContext& context);
void HandleEndCommand(const RequestContext& context);
void HandleResize(const RequestContext& context);
void HandleSignal(const RequestContext& context);
void HandleStop(const RequestContext& context);
void HandleRemove(const RequestContext& context);
void HandleUpdate(const RequestContext& context);
void HandleDetach(const RequestContext& context);
void HandleDropLease(const RequestContext& context);

// metrics.cc
void HandleMetrics(const RequestContext& context);

// sandbox.cc
void HandleAskSandbox(const RequestContext& context);
absl::Status NotFromInside();

// session_stream.cc and list_stream.cc
void HandleWatch(const RequestContext& context);
void HandleWatchList(const RequestContext& context);

}  // namespace ptyd
