#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// Observers may come and go during a notification, and may outlive the list.
template <typename Observer>
class ObserverList {
 public:
  [[nodiscard]] std::unique_ptr<Subscription> Add(Observer& observer) {
    if (depth_ == 0) std::erase_if(slots_, [](const auto& slot) { return *slot == nullptr; });
    slots_.push_back(std::make_shared<Observer*>(&observer));
    return std::make_unique<Membership>(slots_.back());
  }

  template <typename Method, typename... Arguments>
  void Notify(Method method, Arguments&... arguments) {
    ++depth_;
    for (size_t i = 0, count = slots_.size(); i < count; ++i) {
      if (Observer* observer = *slots_[i]) (observer->*method)(arguments...);
    }
    --depth_;
  }

 private:
  class Membership : public Subscription {
   public:
    explicit Membership(std::shared_ptr<Observer*> slot) : slot_(std::move(slot)) {}
    ~Membership() override { *slot_ = nullptr; }

   private:
    std::shared_ptr<Observer*> slot_;
  };

  std::vector<std::shared_ptr<Observer*>> slots_;
  int depth_ = 0;
};

}  // namespace ptyd
