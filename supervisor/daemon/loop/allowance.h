#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "proto/errors.h"

namespace ptyd {

// How much of one thing a user may hold at once, such as bytes or open requests.
//
// Whatever holds some of it keeps a Claim, which gives it back when it is destroyed. To stay within
// the limit, ask CheckRoom before claiming more. Any thread may do both.
class Allowance {
 public:
  class Claim {
   public:
    explicit Claim(Allowance& allowance, size_t amount = 0) : allowance_(allowance) {
      Resize(amount);
    }
    Claim(Claim&& other) noexcept
        : allowance_(other.allowance_), amount_(std::exchange(other.amount_, 0)) {}
    ~Claim() { Resize(0); }

    size_t amount() const { return amount_; }
    void Resize(size_t amount) { allowance_.used_ += amount - std::exchange(amount_, amount); }

   private:
    Allowance& allowance_;
    size_t amount_ = 0;
  };

  // `what` completes "this user is at the limit of 8 ...".
  Allowance(size_t limit, const char* what) : limit_(limit), what_(what) {}

  size_t used() const { return used_; }
  size_t limit() const { return limit_; }

  absl::Status CheckRoom(size_t more) const {
    if (used_ + more <= limit_) return absl::OkStatus();
    return MakeError(wire::Error::LIMIT_REACHED,
                     absl::StrCat("this user is at the limit of ", limit_, " ", what_));
  }

 private:
  const size_t limit_;
  const char* const what_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace ptyd
