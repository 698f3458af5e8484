// The keeper reads git's files without git. These tests hold it to what git itself makes of them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdio>
#include <fstream>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/escape.h"
#include "base/io.h"
#include "supervisor/helpers/keeper/view/git/config.h"
#include "supervisor/helpers/keeper/view/guard/hazards.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

// Git 2.45 began to keep a tab inside a value, and before that made it a space.
std::string WithPlainSpaces(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\t", " "}, {"\r", " "}});
}

std::optional<GitSettings> SettingsByGit(const std::string& path) {
  // NOLINTNEXTLINE(cert-env33-c): the path is the test's own.
  FILE* git = popen(("git config -z --list --file " + path + " 2>/dev/null").c_str(), "r");
  const std::string out = ReadAll(fileno(git), kMaxSmallFileBytes).value();
  if (pclose(git) != 0) return std::nullopt;
  GitSettings settings;
  for (size_t start = 0, end = 0; (end = out.find('\0', start)) != std::string::npos;
       start = end + 1) {
    const std::string entry = out.substr(start, end - start);
    const size_t newline = entry.find('\n');
    settings.push_back(
        {entry.substr(0, newline),
         newline == std::string::npos ? "true" : WithPlainSpaces(entry.substr(newline + 1))});
  }
  return settings;
}

TEST(GitConfig, IsReadAsGitReadsIt) {
  const std::vector<std::string> pieces = {"[Core]",   "[a \"B.\\\"c\"]",
                                           "[a.B]",    "\nKey=",
                                           "\nk-2 = ", "\nflag\n",
                                           "\n",       "\r\n",
                                           " ",        "\t",
                                           "word",     "\"",
                                           "\" x;\"",  "\\\n",
                                           "\\n",      "\\",
                                           "#",        ";",
                                           "=",        "[",
                                           "\r",       "\\\\"};
  const Scratch scratch;
  const std::string path = scratch.path() + "/config";
  std::mt19937 random(14);  // NOLINT(cert-msc51-cpp,cert-msc32-c): a failure must repeat.
  int with_settings = 0;
  for (int round = 0; round < 300; ++round) {
    std::string text = round % 10 == 0 ? "\xef\xbb\xbf[s]" : "[s] k=";
    for (size_t count = random() % 10; count > 0; --count) text += pieces[random() % pieces.size()];
    std::ofstream(path) << text;
    std::optional<GitSettings> ours = ParseGitConfig(text);
    if (ours) {
      EXPECT_EQ(ParseGitConfig(FormatGitConfig(*ours)), ours) << EscapeUnreadable(text);
      for (GitSetting& setting : *ours) setting.value = WithPlainSpaces(setting.value);
      with_settings += ours->size() > 1 ? 1 : 0;
    }
    ASSERT_EQ(ours, SettingsByGit(path)) << EscapeUnreadable(text);
  }
  EXPECT_GT(with_settings, 20);
}

TEST(GitConfig, ASmallFileCannotTakeMuchMemory) {
  std::string text = "[" + std::string(100'000, 'a') + "]\n";
  for (int count = 0; count < 100'000; ++count) text += "k\n";
  EXPECT_EQ(ParseGitConfig(text), std::nullopt);
}

class SurveyTest : public testing::Test {
 protected:
  void Put(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = PathFrom(root_, name);
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  Survey Look() const { return SurveyProject(scope_, FindPlaces(scope_)); }

  Scratch scratch_;
  const std::string root_ = scratch_.path();
  const SurveyScope scope_{.project = {.root = root_},
                           .home = "/nonexistent",
                           .writable = {root_},
                           .anywhere = {".envrc"},
                           .git = true};
};

TEST_F(SurveyTest, FlagsAConfigurationThatItCannotRead) {
  const Survey first = Look();
  Put("fifo/.git/HEAD", "");
  ASSERT_EQ(mkfifo((root_ + "/fifo/.git/config").c_str(), 0600), 0);
  Put("huge/.git/config", std::string(kMaxSmallFileBytes + 1, '\n'));
  Put("loop/.git/config", "[include]\npath = config\npath = ./config\npath = /dev/zero\n");
  EXPECT_THAT(Flags(first, Look()),
              testing::ElementsAre(testing::Key(root_ + "/fifo/.git/config"),
                                   testing::Key(root_ + "/huge/.git/config"),
                                   testing::Key(root_ + "/loop/.git/config")));
}

TEST_F(SurveyTest, SaysWhenItHasNotSeenEverything) {
  Put(".git/HEAD", "");
  Put("node_modules/package/.envrc", "");
  EXPECT_THAT(Look().hazards, testing::IsEmpty());
  EXPECT_EQ(Look().incomplete + Look().failure, "");

  std::string deep;
  while (deep.size() < 3200) deep += std::string(200, 'd') + "/";
  Put(deep + ".envrc", "");
  EXPECT_EQ(Look().incomplete, "the project has directories too deep to search");

  for (int count = 0; count < 4100; ++count) Put(absl::StrCat(".git/hooks/h", count), "");
  EXPECT_EQ(Look().failure, "the project has too many hooks and settings to examine");
}

}  // namespace
}  // namespace ptyd
