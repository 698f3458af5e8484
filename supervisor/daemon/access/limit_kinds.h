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
  // What the back end must offer to enforce it.
  const char* feature;
  uint64_t (*get)(const wire::Limits&);
  std::string (*format)(uint64_t);

  bool IsEnforcedWith(const std::set<std::string>& features) const;
  std::string WhyNotEnforced() const;
};

std::span<const LimitKind> LimitKinds();

}  // namespace ptyd
