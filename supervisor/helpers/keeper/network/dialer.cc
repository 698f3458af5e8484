#include "supervisor/helpers/keeper/network/dialer.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace ptyd::network {
namespace {

constexpr size_t kMaxDialThreads = 32;
constexpr std::chrono::seconds kThreadIdleTime{5};

}  // namespace

struct Dialer::Shared {
  void Work() {
    std::unique_lock lock(mutex);
    while (work.wait_for(lock, kThreadIdleTime, [this] { return !queue.empty(); })) {
      const auto [connection, dial] = std::move(queue.front());
      queue.pop_front();
      ++busy;
      lock.unlock();
      Dialed dialed = dial();
      lock.lock();
      --busy;
      Finish(connection, std::move(dialed));
    }
    --threads;
  }

  void Finish(uint64_t connection, Dialed dialed) {
    finished.emplace_back(connection, std::move(dialed));
    eventfd_write(wake.get(), 1);
  }

  const UniqueFd wake{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::condition_variable work;
  std::deque<std::pair<uint64_t, Dial>> queue;
  std::vector<std::pair<uint64_t, Dialed>> finished;
  size_t threads = 0;
  size_t busy = 0;
};

Dialer::Dialer(helper::EventLoop& loop, Done done)
    : shared_(std::make_shared<Shared>()),
      done_(std::move(done)),
      watch_(loop.Watch(shared_->wake.get(), EPOLLIN, [this](uint32_t) { Deliver(); })) {}

void Dialer::Start(uint64_t connection, Dial dial) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  if (shared.busy + shared.queue.size() >= shared.threads && shared.threads < kMaxDialThreads) {
    try {
      std::thread(&Shared::Work, shared_).detach();
      ++shared.threads;
    } catch (const std::system_error&) {
      if (shared.threads == 0)
        return shared.Finish(connection, {.text = "the limit on tasks leaves no thread for it"});
    }
  }
  shared.queue.emplace_back(connection, std::move(dial));
  lock.unlock();
  shared.work.notify_one();
}

void Dialer::Deliver() {
  eventfd_t ignored = 0;
  eventfd_read(shared_->wake.get(), &ignored);
  std::unique_lock lock(shared_->mutex);
  auto finished = std::exchange(shared_->finished, {});
  lock.unlock();
  for (auto& [connection, dialed] : finished) done_(connection, std::move(dialed));
}

}  // namespace ptyd::network
