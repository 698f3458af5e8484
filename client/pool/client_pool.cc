#include "client/pool/client_pool.h"

namespace ptyd {
namespace {

constexpr size_t kMaxIdleClients = 4;

}  // namespace

absl::StatusOr<ClientPool::Loan> ClientPool::Borrow(const CallOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Client taken, Take());
  const auto kept = std::make_shared<Client>(std::move(taken));
  return Loan(std::make_unique<Client>(kept->With(options)).release(), [this, kept](Client* lent) {
    std::default_delete<Client>()(lent);
    PutBack(std::move(*kept));
  });
}

absl::StatusOr<Client> ClientPool::Take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return Dedicated();
  Client client = std::move(idle_.back());
  idle_.pop_back();
  return client;
}

void ClientPool::PutBack(Client client) {
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < kMaxIdleClients) idle_.push_back(std::move(client));
}

}  // namespace ptyd
