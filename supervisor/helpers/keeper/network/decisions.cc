#include "supervisor/helpers/keeper/network/decisions.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace ptyd::network {
namespace {

constexpr size_t kMaxRefusalsKept = 32;
constexpr size_t kMaxReasonBytes = 320;
// A resolver asks for each kind of address, and that is one look-up.
constexpr std::chrono::seconds kSameLookUp{1};

std::string TimeOfLine() {
  const int64_t now_ms = UnixMicrosNow() / 1000;
  const time_t seconds = now_ms / 1000;
  tm utc{};
  std::array<char, 32> text{};
  strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &utc));
  return absl::StrCat(text.data(), ".", absl::Dec(now_ms % 1000, absl::kZeroPad3), "Z");
}

}  // namespace

std::string Printable(std::string_view text, size_t limit) {
  std::string printable(text.substr(0, limit));
  std::ranges::replace_if(
      printable, [](char c) { return c < ' ' || c > '~'; }, '?');
  return printable;
}

void Decisions::WriteLine(std::string_view verdict, const Destination& destination,
                          const std::string& rule, const std::string& rest) {
  const std::string port = destination.port == 0 ? "-" : absl::StrCat(destination.port);
  log_.Write(absl::StrCat(TimeOfLine(), " ", ToAbsl(verdict), " ", destination.host, " ", port, " ",
                          rule, " ", rest));
}

void Decisions::Note(std::string_view verdict, const Destination& destination,
                     const Reason& reason) {
  WriteLine(verdict, destination, reason.rule, "- - " + Printable(reason.text, kMaxReasonBytes));
}

void Decisions::NoteClosed(const Destination& destination, const std::string& rule, uint64_t sent,
                           uint64_t received) {
  WriteLine("closed", destination, rule, absl::StrCat(sent, " ", received, " -"));
}

Decisions::Refusal Decisions::TakeRefusal(const Destination& destination) {
  const auto found = std::ranges::find(refusals_, destination, &Refusal::destination);
  if (found == refusals_.end()) return {.destination = destination};
  Refusal refusal = std::move(*found);
  refusals_.erase(found);
  return refusal;
}

void Decisions::NoteRefusal(const Destination& destination, const Reason& reason) {
  Refusal& refusal = refusals_.emplace_back(TakeRefusal(destination));
  if (refusals_.size() > kMaxRefusalsKept) refusals_.pop_front();
  refusal.reason = {reason.rule, Printable(reason.text, kMaxReasonBytes), reason.answerable};
  refusal.last_us = UnixMicrosNow();
  const bool again = refusal.count > 0 && MonotonicNow() - refusal.logged_at < kSameLookUp;
  if (destination.port == 0 && again) return;
  ++refusal.count;
  refusal.logged_at = MonotonicNow();
  Note("denied", destination, reason);
  log_.Journal("denied", "refused " + destination.ToString() + ": " + refusal.reason.text);
}

void Decisions::NoteAnswer(const Destination& destination, bool allow, uid_t uid) {
  if (allow) TakeRefusal(destination);
  const std::string by = absl::StrCat("by uid ", uid);
  const char* verdict = allow ? "approved" : "rejected";
  Note(verdict, destination, {"answer", by});
  log_.Journal(verdict, destination.ToString() + " was " + verdict + " " + by);
}

void Decisions::Describe(wire::Reach& reach) const {
  for (const Refusal& refusal : refusals_) {
    wire::Reach::Refusal& described = *reach.add_refusals();
    described.set_host(refusal.destination.host);
    described.set_port(refusal.destination.port);
    described.set_rule(refusal.reason.rule);
    described.set_text(refusal.reason.text);
    described.set_count(refusal.count);
    described.set_last_us(refusal.last_us);
    described.set_answerable(refusal.reason.answerable);
  }
}

}  // namespace ptyd::network
