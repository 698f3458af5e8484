#include "supervisor/daemon/session/validate.h"

#include <csignal>

#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

using namespace std::string_literals;
using S = wire::Spawn;

void AddAnnotation(Annotations& annotations, const std::string& key, const std::string& value) {
  wire::Annotation& added = *annotations.Add();
  added.set_key(key);
  added.set_value(value);
}

TEST(Validate, AMalformedSpawnIsRefusedWithItsCause) {
  const std::pair<const char*, void (*)(S&)> cases[] = {
      {"the command is empty", [](S& s) { s.clear_argv(); }},
      {"the command is empty", [](S& s) { s.set_argv(0, ""); }},
      {"an argument contains a NUL", [](S& s) { s.add_argv("a\0b"s); }},
      {"an environment variable contains a NUL", [](S& s) { s.add_env("A=\0"s); }},
      {"an environment variable is not of the form", [](S& s) { s.add_env("A"); }},
      {"an environment variable is not of the form", [](S& s) { s.add_env("=a"); }},
      {"the working directory must be an absolute path", [](S& s) { s.set_cwd("src"); }},
      {"the working directory contains a NUL", [](S& s) { s.set_cwd("/\0"s); }},
      {"a session's name must not look like", [](S& s) { s.set_name("pty_0123abcd"); }},
      {"a session's name must not look like", [](S& s) { s.set_name("a.service"); }},
      {"the name contains a control character", [](S& s) { s.set_name("a\nb"); }},
      {"the profile contains a control character", [](S& s) { s.set_profile("\033"); }},
      {"the title contains a NUL", [](S& s) { s.set_title("\0"s); }},
      {"the umask is over 0777", [](S& s) { s.set_umask(01000); }},
      {"a terminal needs at least one", [](S& s) { s.mutable_size()->set_cols(80); }},
      {"a lease needs a token", [](S& s) { s.mutable_lease(); }},
  };
  for (const auto& [cause, spoil] : cases) {
    S spawn = SpawnNamed("a");
    spoil(spawn);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "BAD_REQUEST: "s + cause,
                        Verdict(ValidateSpawn(spawn)));
  }
}

TEST(Validate, EachLimitOfASpawnIsExactAndIsStated) {
  using std::string;
  const std::pair<size_t, void (*)(S&, size_t)> cases[] = {
      {kMaxCommandBytes, [](S& s, size_t n) { s.set_argv(0, string(n - 1, 'x')); }},
      {kMaxPathBytes, [](S& s, size_t n) { s.set_cwd(string(n, '/')); }},
      {kMaxNameBytes, [](S& s, size_t n) { s.set_name(string(n, 'x')); }},
      {kMaxTitleBytes, [](S& s, size_t n) { s.set_title(string(n, 'x')); }},
      {kMaxTokenBytes, [](S& s, size_t n) { s.set_token(string(n, 'x')); }},
      {kMaxTokenBytes, [](S& s, size_t n) { s.mutable_lease()->set_token(string(n, 'x')); }},
      {3'600'000, [](S& s, size_t n) { s.mutable_lease()->set_grace_ms(n); }},
      {kMaxCols, [](S& s, size_t n) { s.mutable_size()->set_cols(n); }},
      {kMaxRows, [](S& s, size_t n) { s.mutable_size()->set_rows(n); }},
      {315'360'000'000, [](S& s, size_t n) { s.mutable_limits()->set_timeout_ms(n); }},
      {kMaxAnnotationBytes,
       [](S& s, size_t n) { AddAnnotation(*s.mutable_annotations(), "k", string(n, 'x')); }},
      {kMaxAnnotations,
       [](S& s, size_t n) {
         while (n > 0) AddAnnotation(*s.mutable_annotations(), std::to_string(n--), "v");
       }},
  };
  for (const auto& [limit, set] : cases) {
    S spawn = SpawnNamed("a");
    spawn.mutable_lease()->set_token("token");
    spawn.mutable_size()->set_cols(1);
    spawn.mutable_size()->set_rows(1);
    S over = spawn;
    set(spawn, limit);
    set(over, limit + 1);
    EXPECT_EQ(Verdict(ValidateSpawn(spawn)), "OK");
    const string verdict = Verdict(ValidateSpawn(over));
    EXPECT_TRUE(verdict.starts_with("LIMIT_REACHED") &&
                verdict.ends_with("over the limit of " + std::to_string(limit)))
        << verdict;
  }
}

TEST(Validate, ASignalExistsAndSuitsItsTarget) {
  const auto valid = [](int number, int target) {
    wire::Signal signal;
    signal.set_number(number);
    signal.set_target(static_cast<wire::Signal::Target>(target));
    return ValidateSignal(signal).ok();
  };
  EXPECT_TRUE(valid(SIGRTMAX, wire::Signal::ALL));
  EXPECT_TRUE(valid(SIGINT, wire::Signal::FOREGROUND));
  EXPECT_FALSE(valid(SIGKILL, wire::Signal::FOREGROUND));
  EXPECT_FALSE(valid(0, wire::Signal::MAIN));
  EXPECT_FALSE(valid(SIGRTMAX + 1, wire::Signal::MAIN));
  EXPECT_FALSE(valid(SIGTERM, 9));
}

TEST(Validate, WritesAndCursorsAreBounded) {
  wire::Write write;
  write.mutable_data()->resize(kMaxWriteBytes);
  EXPECT_EQ(Verdict(ValidateWrite(write)), "OK");
  write.mutable_data()->push_back('x');
  EXPECT_EQ(ReasonOf(ValidateWrite(write)), wire::Error::LIMIT_REACHED);
  write.set_data("x");
  write.set_offset(UINT64_MAX);
  EXPECT_EQ(ReasonOf(ValidateWrite(write)), wire::Error::LIMIT_REACHED);
  EXPECT_EQ(Verdict(ValidateCursor(5, 5)), "OK");
  EXPECT_EQ(ReasonOf(ValidateCursor(6, 5)), wire::Error::BAD_REQUEST);
}

TEST(Validate, AnnotationsAreAddedReplacedAndDeleted) {
  Annotations current;
  for (const char* key : {"a", "b", "c"}) AddAnnotation(current, key, "1");
  Annotations changes;
  AddAnnotation(changes, "d", "2");
  AddAnnotation(changes, "b", "");
  AddAnnotation(changes, "a", "2");
  const Annotations merged = MergeAnnotations(current, changes).value();
  std::string text;
  for (const wire::Annotation& annotation : merged) text += annotation.key() + annotation.value();
  EXPECT_EQ(text, "a2c1d2");
}

}  // namespace
}  // namespace ptyd::test
