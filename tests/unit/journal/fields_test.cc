#include "supervisor/daemon/journal/fields.h"

#include <gtest/gtest.h>

#include <map>

namespace ptyd {
namespace {

using FieldMap = std::map<std::string, std::string>;

FieldMap FieldsOf(const wire::Record& record) {
  FieldMap fields;
  for (const std::string& field : JournalFields(record, wire::MODE_SYSTEM, "1")) {
    const size_t equals = field.find('=');
    EXPECT_TRUE(fields.emplace(field.substr(0, equals), field.substr(equals + 1)).second) << field;
  }
  return fields;
}

std::optional<wire::Record> Decode(FieldMap fields) {
  return RecordFromFields([&](const char* name) { return fields[name]; });
}

wire::Record EndRecord() {
  wire::Record record;
  record.set_kind(wire::Record::END);
  record.set_time_us(1'700'000'000'000'003);
  wire::Session& session = *record.mutable_session();
  session.set_id("pty_3fa85f64");
  session.set_unit_name("pty-3fa85f6457174562b3fc2c963f66afa6.service");
  session.set_name("build");
  session.set_uid(4'000'000'000);
  session.set_run_as_uid(7);
  session.set_owner("agent=1");
  session.set_profile("default");
  for (const char* argument : {"make", "", "a b", "\n\x1b[2J\xff", ""}) session.add_argv(argument);
  session.set_argv_cut(true);
  session.set_cwd("/srv/\xfe");
  session.set_pid(42);
  session.set_cursor(1234);
  session.set_state(wire::STATE_EXITED);
  session.mutable_outcome()->set_exec_main_code(2);
  session.mutable_outcome()->set_exec_main_status(15);
  session.mutable_outcome()->set_processes_escaped(true);
  session.mutable_stopper()->set_kind(wire::Stopper::USER);
  session.mutable_stopper()->set_uid(1000);
  session.set_started_at_us(1'700'000'000'000'001);
  session.set_ended_at_us(1'700'000'000'000'002);
  session.mutable_usage()->set_cpu_us(0);
  session.mutable_usage()->set_peak_memory_bytes(uint64_t{5} << 30);
  return record;
}

TEST(JournalFields, ARecordComesBackWholeWithEveryResult) {
  wire::Record record = EndRecord();
  for (int result = 0; result < wire::Outcome::Result_ARRAYSIZE; ++result) {
    record.mutable_session()->mutable_outcome()->set_result(
        static_cast<wire::Outcome::Result>(result));
    EXPECT_EQ(Decode(FieldsOf(record)).value_or(wire::Record()).SerializeAsString(),
              record.SerializeAsString());
  }
}

TEST(JournalFields, ACommandCannotForgeALineOrMoveTheCursor) {
  wire::Record record = EndRecord();
  record.set_kind(wire::Record::SPAWN);
  record.mutable_session()->set_argv(3, "\n\x1b[2J");
  EXPECT_EQ(FieldsOf(record)["MESSAGE"],
            R"(Started pty_3fa85f64 of uid 4000000000: make "" "a b" "\n\x1b[2J" "" ...)");
}

TEST(JournalFields, TitlesAndAnnotationsStayOut) {
  wire::Record record = EndRecord();
  record.mutable_session()->set_title("private");
  record.mutable_session()->add_annotations()->set_value("private");
  EXPECT_EQ(FieldsOf(record), FieldsOf(EndRecord()));
}

TEST(JournalFields, AResultOfALaterVersionIsLostAndItsMessagesAreSkipped) {
  FieldMap fields = FieldsOf(EndRecord());
  fields["PTYD_RESULT"] = "newfangled";
  EXPECT_EQ(Decode(fields).value_or(wire::Record()).session().state(), wire::STATE_EXITED);
  EXPECT_EQ(Decode(fields).value_or(wire::Record()).session().outcome().result(),
            wire::Outcome::LOST);
  fields["MESSAGE_ID"] = std::string(32, '0');
  EXPECT_FALSE(Decode(fields));
}

TEST(JournalFields, WhatIsForReadingIsEscapedAndComesBackExactly) {
  const std::map<std::string, std::string> escapes = {
      {"\xc2\x9b", R"(\xc2\x9b)"},                  // CSI
      {"\u2029", R"(\xe2\x80\xa9)"},                // paragraph separator
      {"\u200b", R"(\xe2\x80\x8b)"},                // zero-width space
      {"\U000e0041", R"(\xf3\xa0\x81\x81)"},        // a tag
      {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"},          // not a character
      {"\xed\xa0\x80", R"(\xed\xa0\x80)"},          // a surrogate
      {"\xc0\xaf", R"(\xc0\xaf)"},                  // overlong
      {"\xf4\x90\x80\x80", R"(\xf4\x90\x80\x80)"},  // beyond Unicode
      {"\xe2\x82", R"(\xe2\x82)"},                  // cut short
      {"\x7f", R"(\x7f)"},
      {"é語🌲", "é語🌲"}};
  for (const auto& [text, escaped] : escapes) {
    wire::Record record = EndRecord();
    wire::Session& session = *record.mutable_session();
    record.set_reason(text);
    session.set_name(text);
    session.set_owner(text);
    session.set_profile(text);
    session.set_cwd(text);
    session.set_argv(0, text);
    FieldMap fields = FieldsOf(record);
    for (const char* name : {"PTYD_REASON", "PTYD_NAME", "PTYD_OWNER", "PTYD_PROFILE", "PTYD_CWD"})
      EXPECT_EQ(fields[name], escaped) << name;
    EXPECT_LE(fields["PTYD_COMMAND"].find(escaped), 1);
    const wire::Record read = Decode(fields).value_or(wire::Record());
    const wire::Session& back = read.session();
    for (const std::string& each :
         {read.reason(), back.name(), back.owner(), back.profile(), back.cwd(), back.argv(0)})
      EXPECT_EQ(each, text);
    record.set_kind(wire::Record::DENIAL);
    EXPECT_EQ(FieldsOf(record)["MESSAGE"], "Denied uid 4000000000: " + escaped);
  }
}

TEST(JournalFields, TheFirstReleasesUnescapedTextIsReadAsItIs) {
  const std::string cwd = "/\\x41\xfe\n";
  const auto record = Decode({{"MESSAGE_ID", kMessageIds[0]}, {"PTYD_CWD", cwd}});
  EXPECT_EQ(record.value_or(wire::Record()).session().cwd(), cwd);
}

}  // namespace
}  // namespace ptyd
