#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "proto/ptyd.pb.h"

namespace ptyd {

// One key of a profile's `limits` and `shared_limits`.
struct LimitKind {
  const char* key;
  // The feature that the back end needs to enforce it. Null if every back end can.
  const char* feature;
  uint64_t (*get)(const wire::Limits&);
  std::string (*format)(uint64_t);

  bool IsEnforcedWith(const std::set<std::string>& features) const;
  std::string WhyNotEnforced() const;
};

std::span<const LimitKind> LimitKinds();

}  // namespace ptyd
