#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "ptyd/text.h"
#include "terminal/clean_text.h"

namespace re2 {
class RE2;
}

namespace ptyd::client {

// An RE2 expression in which ^ and $ match at each line's ends.
class Pattern {
 public:
  // Nullopt for an empty one.
  static absl::StatusOr<std::optional<Pattern>> Compile(std::string_view pattern, bool ignore_case);

  bool Matches(std::string_view text) const;
  std::optional<std::string_view> Find(std::string_view text) const;

 private:
  explicit Pattern(std::shared_ptr<const re2::RE2> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<const re2::RE2> compiled_;
};

// Brings one session's output, from a cursor on, to a sink as numbered lines. Those that are still
// on the screen go there when the session ends, or when the caller asks.
class TextFeed {
 public:
  TextFeed(Client& client, const SessionInfo& session, uint64_t since,
           terminal::CleanText::LineSink sink, Streams streams = Streams::kBoth);

  // Catching up with a recording can take many chunks. This is called between them, and an error
  // from it ends the reading.
  void set_between_chunks(std::function<absl::Status()> call) { between_chunks_ = std::move(call); }

  // Reads up to where the output ends now. It must come first.
  absl::Status CatchUp();
  // A stream from there on, whose events are for Take.
  absl::StatusOr<Stream> Watch(bool activity) const;
  absl::Status Take(const Event& event);

  bool exited() const { return exited_; }
  terminal::CleanText& text() { return text_; }

  // All of a Text but its lines. Each gap is told once.
  Text TakeSummary();

 private:
  absl::Status RecallBefore(const Chunk& first);
  void TakeChunk(const Chunk& chunk);
  void JumpTo(const Chunk& chunk, uint64_t newlines_before);
  // Gives `take` the part of `chunk` that lies before the cursor `end`.
  void Play(const Chunk& chunk, uint64_t end, void (terminal::CleanText::*take)(std::string_view));
  void Resize(TerminalSize size);
  void Finish();

  Client& client_;
  const std::string session_;
  const Streams streams_;
  uint64_t cursor_;
  std::vector<Gap> gaps_;
  std::optional<uint64_t> first_line_;
  bool exited_ = false;
  std::function<absl::Status()> between_chunks_;
  terminal::CleanText text_;
};

}  // namespace ptyd::client
