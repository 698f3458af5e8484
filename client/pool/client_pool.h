#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ptyd/client.h"

namespace ptyd {

// Lends each of a server's concurrent calls a connection of its own. A few are kept for reuse,
// because over ssh a new one is a login; one that has broken reconnects when it is next used.
// Thread-safe.
class ClientPool {
 public:
  // Goes back to the pool when destroyed. The pool must outlive it.
  using Loan = std::unique_ptr<Client, std::function<void(Client*)>>;

  explicit ClientPool(Client prototype) : prototype_(std::move(prototype)) {}

  // It has the prototype's owner and no canceller, whatever the last borrower set.
  absl::StatusOr<Loan> Borrow();

  // One that never comes back: for a stream, which can leave its connection read-only.
  absl::StatusOr<Client> Dedicated() const { return prototype_.Clone(prototype_.owner()); }

 private:
  absl::StatusOr<std::unique_ptr<Client>> Take();
  void PutBack(std::unique_ptr<Client> client);

  Client prototype_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Client>> idle_;
};

}  // namespace ptyd
