#include "supervisor/daemon/systemd/units/slice_names.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace ptyd {
namespace {

constexpr size_t kUnitHexDigits = 32;

std::string ParentStem(const UnitSpec& spec) {
  const wire::Limits& shared = spec.shared_limits;
  if (shared.memory_bytes() == 0 && shared.tasks() == 0 && shared.cpu_percent() == 0) {
    return absl::StrCat("ptyd-u", spec.caller_uid);
  }
  // A dash would start another level.
  return absl::StrCat("ptyd-u", spec.caller_uid, "-",
                      absl::StrReplaceAll(spec.profile, {{"-", "\\x2d"}}));
}

}  // namespace

std::string SessionSlice(const UnitSpec& spec) {
  // No profile's name has a dot.
  const std::string part = spec.in_part ? "-part." + spec.hex.substr(0, 1) : "";
  return absl::StrCat(ParentStem(spec), part, "-", spec.hex, ".slice");
}

std::optional<std::string> SharedSlice(const UnitSpec& spec) {
  const std::string stem = ParentStem(spec);
  if (stem == absl::StrCat("ptyd-u", spec.caller_uid)) return std::nullopt;
  return stem + ".slice";
}

std::optional<std::string> HexOfUnit(std::string_view unit) {
  const std::string_view stem = unit.substr(0, unit.rfind('.'));
  const std::string_view last = stem.substr(stem.rfind('-') + 1);
  if (last.size() != kUnitHexDigits ||
      last.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(last);
}

}  // namespace ptyd
