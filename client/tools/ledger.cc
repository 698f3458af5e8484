#include "client/tools/ledger.h"

#include <algorithm>
#include <utility>

namespace ptyd::tools {
namespace {

// Only calls that were under way can still come from a deleted owner, so old ones can go.
constexpr size_t kMaxDeletedOwners = 10'000;
constexpr size_t kMaxFates = 4096;

}  // namespace

void Ledger::MarkDeleted(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  if (deleted_owners_.size() == kMaxDeletedOwners) deleted_owners_.pop_front();
  deleted_owners_.push_back(owner);
}

bool Ledger::IsDeleted(const std::string& owner) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::find(deleted_owners_, owner) != deleted_owners_.end();
}

uint64_t Ledger::ReadMark(const std::string& session) const {
  const std::scoped_lock lock(mutex_);
  const auto found = read_marks_.find(session);
  return found == read_marks_.end() ? 0 : found->second;
}

void Ledger::AdvanceReadMark(const std::string& session, uint64_t cursor) {
  const std::scoped_lock lock(mutex_);
  uint64_t& mark = read_marks_[session];
  mark = std::max(mark, cursor);
}

WallTime Ledger::AdvanceRefusalMark(const std::string& session, WallTime time) {
  const std::scoped_lock lock(mutex_);
  WallTime& mark = refusal_marks_[session];
  return std::exchange(mark, std::max(mark, time));
}

std::optional<SeenScreen> Ledger::LastSeenScreen(const std::string& session) const {
  const std::scoped_lock lock(mutex_);
  const auto found = seen_screens_.find(session);
  return found == seen_screens_.end() ? std::nullopt : std::optional(found->second);
}

void Ledger::SetSeenScreen(const std::string& session, std::optional<SeenScreen> screen) {
  const std::scoped_lock lock(mutex_);
  seen_screens_.erase(session);
  if (screen) seen_screens_.emplace(session, *std::move(screen));
}

ShellState Ledger::Shell(const std::string& session) const {
  const std::scoped_lock lock(mutex_);
  const auto found = shells_.find(session);
  return found == shells_.end() ? ShellState() : found->second;
}

void Ledger::SetShell(const std::string& session, ShellState shell) {
  const std::scoped_lock lock(mutex_);
  shells_[session] = std::move(shell);
}

void Ledger::ForgetSession(const std::string& session) {
  const std::scoped_lock lock(mutex_);
  read_marks_.erase(session);
  refusal_marks_.erase(session);
  seen_screens_.erase(session);
  shells_.erase(session);
}

void Ledger::SetFate(const std::string& owner, const std::string& session, std::string sentence) {
  const std::scoped_lock lock(mutex_);
  if (fates_.size() == kMaxFates) fates_.pop_back();
  fates_.push_front({owner, session, std::move(sentence)});
}

std::string Ledger::Fate(const std::string& owner, const std::string& session) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(fates_, [&](const SessionFate& fate) {
    return fate.owner == owner && fate.session == session;
  });
  return found == fates_.end() ? "" : found->sentence;
}

}  // namespace ptyd::tools
