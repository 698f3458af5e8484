#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ptyd/client.h"

namespace ptyd {

// A Client belongs to one thread, and a server has many. The pool lends each of them a connection.
// It keeps a few for reuse, because over ssh a new one is a login; one that has broken reconnects
// when it is next used. Thread-safe.
class ClientPool {
 public:
  // Goes back to the pool when destroyed. The pool must outlive it.
  using Loan = std::unique_ptr<Client, std::function<void(Client*)>>;

  explicit ClientPool(Client prototype) : prototype_(std::move(prototype)) {}

  // The prototype's owner applies unless `options` has one. Nothing that a borrower sets is kept.
  absl::StatusOr<Loan> Borrow(const CallOptions& options = {});

  // One that never comes back: for a stream, which can leave its connection read-only.
  absl::StatusOr<Client> Dedicated() const { return prototype_.Clone(prototype_.owner()); }

 private:
  absl::StatusOr<Client> Take();
  void PutBack(Client client);

  Client prototype_;
  std::mutex mutex_;
  std::vector<Client> idle_;
};

}  // namespace ptyd
