#pragma once

#include <list>
#include <memory>
#include <utility>

#include "supervisor/daemon/loop/loop.h"

namespace ptyd {

// Observers may come and go during a notification, and may outlive the list. One that is added
// during a notification does not get it.
template <typename Observer>
class ObserverList {
 public:
  [[nodiscard]] std::unique_ptr<Subscription> Add(Observer& observer) {
    return std::make_unique<Membership>(state_, observer);
  }

  template <typename Method, typename... Arguments>
  void Notify(Method method, Arguments&... arguments) {
    State& state = *state_;
    ++state.notifying;
    auto next = state.observers.begin();
    for (size_t left = state.observers.size(); left > 0; --left) {
      if (Observer* observer = *next++) (observer->*method)(arguments...);
    }
    if (--state.notifying == 0 && std::exchange(state.has_gaps, false))
      state.observers.remove(nullptr);
  }

 private:
  struct State {
    // One that leaves during a notification is null until that is over.
    std::list<Observer*> observers;
    bool has_gaps = false;
    int notifying = 0;
  };

  class Membership : public Subscription {
   public:
    Membership(const std::shared_ptr<State>& state, Observer& observer)
        : state_(state), place_(state->observers.insert(state->observers.end(), &observer)) {}

    ~Membership() override {
      if (state_->notifying == 0) {
        state_->observers.erase(place_);
      } else {
        *place_ = nullptr;
        state_->has_gaps = true;
      }
    }

   private:
    std::shared_ptr<State> state_;
    typename std::list<Observer*>::iterator place_;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace ptyd
