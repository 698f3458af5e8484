#include "client/pool/client_pool.h"

#include <optional>

namespace ptyd {
namespace {

constexpr size_t kMaxIdleClients = 4;

}  // namespace

absl::StatusOr<ClientPool::Loan> ClientPool::Borrow() {
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Client> client, Take());
  return Loan(client.release(), [this](Client* lent) { PutBack(std::unique_ptr<Client>(lent)); });
}

absl::StatusOr<std::unique_ptr<Client>> ClientPool::Take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    PTYD_ASSIGN_OR_RETURN(Client client, Dedicated());
    return std::make_unique<Client>(std::move(client));
  }
  std::unique_ptr<Client> client = std::move(idle_.back());
  idle_.pop_back();
  return client;
}

void ClientPool::PutBack(std::unique_ptr<Client> client) {
  client->set_owner(prototype_.owner());
  client->set_canceller(std::nullopt);
  const std::scoped_lock lock(mutex_);
  if (idle_.size() < kMaxIdleClients) idle_.push_back(std::move(client));
}

}  // namespace ptyd
