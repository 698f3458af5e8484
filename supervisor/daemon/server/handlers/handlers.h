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
struct Handling {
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

// connection_handlers.cc
void HandleHello(const Handling& h);
void HandleCheck(const Handling& h);
void HandleAck(const Handling& h);
void HandleCancel(const Handling& h);
void HandleHoldLease(const Handling& h);

// query_handlers.cc
void HandleExplain(const Handling& h);
void HandleList(const Handling& h);
void HandleStatus(const Handling& h);
void HandleRead(const Handling& h);
void HandleScreen(const Handling& h);
void HandleHistory(const Handling& h);
void HandleExport(const Handling& h);

// control_handlers.cc
void HandleSpawn(const Handling& h);
void HandleWrite(const Handling& h);
void HandleResize(const Handling& h);
void HandleSignal(const Handling& h);
void HandleStop(const Handling& h);
void HandleRemove(const Handling& h);
void HandleUpdate(const Handling& h);
void HandleDropLease(const Handling& h);

// session_stream.cc and list_stream.cc
void HandleWatch(const Handling& h);
void HandleWatchList(const Handling& h);

}  // namespace ptyd
